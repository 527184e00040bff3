/*
 * The page's data, from the file or from a server: see ../html/page.h for its form. Its text is only
 * ever set as text. Times are in nanoseconds, and count from their sheet's origin.
 */
'use strict';

/**
 * @typedef {[title: string, image: number, whole: string, isInlined: number]} FunctionRow
 *	The whole name is empty if the title is that. A label, such as a thread's name, has image -1.
 * @typedef {[count: number, place: string, text: string, aside: string, self: number]} ListingRow
 *	A line's count includes what was inlined into it. -1 marks a caption, and -2 a line with no code.
 * @typedef {{source: ListingRow[], assembly: ListingRow[]}} Listing
 * @typedef {[start: number, length: number, thread: number, count: number, traced: number,
 *	gap: string]} WindowGroup Windows, or else gaps of the cause that it names.
 * @typedef {[start: number, length: number, thread: number, callee: number, address: string,
 *	text: string]} Instruction
 * @typedef {{name: string, kind: string, cpu: number, outputs: number[]}} Device
 * @typedef {{note: string, empty?: string, columns: [title: string, form: string, meaning?: string][],
 *	rows: (number | string | null)[][]}} Table A function is given by its whole name.
 *
 * @typedef {object} Call
 * @property {number} thread
 * @property {number} depth
 * @property {number} callee
 * @property {number} start
 * @property {number} end
 * @property {number} weight
 * @property {number} self
 * @property {boolean} isWhole It was seen from its first instruction to its last.
 * @property {number} leftOut The weight of its callees that the page lacks.
 * @property {Call[]} children
 * @property {Call} [parent] The innermost around it that the page has.
 *
 * @typedef {{thread: number, start: number, end: number, weight: number}} Example
 * @typedef {{typical: Example, slowest: Example, firstBin: number, bins: number[]}} Lengths
 *
 * @typedef {object} Summary What only a whole sheet has.
 * @property {string} title
 * @property {string} source
 * @property {string} statement Whether the capture is whole, or partial and why.
 * @property {'whole'|'partial'|'loss'} verdict
 * @property {string} unit
 * @property {boolean} isSampled
 * @property {[label: string, value: number, form: string, note: string][]} facts
 * @property {[label: string, count: number, meaning: string][]} losses
 * @property {string[]} notes
 * @property {string[]} images
 * @property {string[]} threads
 * @property {FunctionRow[]} functions
 * @property {Object<string, Table>} [tables]
 */

const LABEL_ALL = 0;

/** @param {string} id */
function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Each line is a path and its value, or some cells of a table and its width.
 * @param {string[]} lines
 * @returns {any}
 */
function readLines(lines) {
	/** @type {any} */
	const data = {};

	for (const line of lines.filter(Boolean)) {
		const [path, value, width] = JSON.parse(line);
		const keys = path.split('.');
		const last = keys.pop();
		let parent = data;

		for (const key of keys)
			parent = parent[key] = parent[key] || {};
		if (!(last in parent))
			parent[last] = width ? [] : value;
		for (let i = 0; width && i < value.length; i += width)
			parent[last].push(value.slice(i, i + width));
	}
	return data;
}

const DIGITS = new Uint8Array(128);

[...'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/']
	.forEach((letter, digit) => DIGITS[letter.charCodeAt(0)] = digit);

function unpack(text = '') {
	const letters = new TextEncoder().encode(text), numbers = new Float64Array(letters.length);
	let count = 0;

	for (let i = 0, number = 0, scale = 1; i < letters.length; i++) {
		const digit = DIGITS[letters[i]];

		number += (digit & 31) * scale;
		scale *= 32;
		if (digit < 32) {
			numbers[count++] = number;
			number = 0;
			scale = 1;
		}
	}
	return numbers.slice(0, count);
}

/**
 * @template Row
 * @param {string} text
 * @param {number} width
 * @param {(cells: Float64Array, at: number) => Row} make
 */
function unpackRows(text, width, make) {
	const cells = unpack(text);

	return Array.from({ length: cells.length / width }, (_, i) => make(cells, i * width));
}

/** A call tree's shape. Nodes are numbered depth first; under the root come the threads. */
class Tree {
	/** @param {ArrayLike<number>} pairs For each node: how many levels end before it, and its function. */
	constructor(pairs) {
		this.size = pairs.length / 2;
		this.callee = new Int32Array(this.size);
		this.parent = new Int32Array(this.size);
		this.depth = new Int32Array(this.size);
		/** The first node that is not under each. */
		this.end = new Int32Array(this.size).fill(this.size);

		for (let node = 1; node < this.size; node++) {
			let parent = node - 1;

			for (let ended = pairs[2 * node]; ended > 0; ended--, parent = this.parent[parent])
				this.end[parent] = node;
			this.callee[node] = pairs[2 * node + 1];
			this.parent[node] = parent;
			this.depth[node] = this.depth[parent] + 1;
		}
	}
}

/** @param {Call[]} calls By thread, in order, callers first. */
function nestCalls(calls) {
	calls.forEach((call, i) => {
		/** @type {Call | undefined} */
		let parent = calls[i - 1];

		while (parent && (parent.thread !== call.thread || parent.depth >= call.depth || parent.end < call.end))
			parent = parent.parent;
		call.parent = parent;
		if (parent) {
			parent.children.push(call);
			parent.leftOut = Math.max(parent.leftOut - call.weight, 0);
		}
	});
	return calls;
}

/** What ran in a stretch of time: all of the capture, or a part that a server has decoded. */
class Stretch {
	/** @param {any} data */
	constructor(data) {
		let first = 0;

		this.tree = new Tree(unpack(data.nodes));
		/** Three numbers each: a node, its own weight, and its calls or samples. */
		this.cells = unpack(data.cells);
		/** Each has the cells from .first up to .last. In a trace, those are of one thread. */
		this.intervals = unpackRows(data.intervals, 3, (cells, at) => ({
			start: cells[at], end: cells[at] + cells[at + 1], first, last: first += 3 * cells[at + 2],
		}));
		this.onCpu = unpackRows(data.onCpu, 4, (cells, at) => ({
			start: cells[at], end: cells[at] + cells[at + 1], cpu: cells[at + 2] - 1, thread: cells[at + 3],
		}));
		this.calls = nestCalls(unpackRows(data.calls, 8, (cells, at) => ({
			thread: cells[at], depth: cells[at + 1], callee: cells[at + 2],
			start: cells[at + 3], end: cells[at + 3] + cells[at + 4],
			weight: cells[at + 5], self: cells[at + 6], isWhole: Boolean(cells[at + 7]),
			leftOut: cells[at + 5] - cells[at + 6], children: [], parent: undefined,
		})));
		/** The share of a trace that is in no call that is here, as when its windows are short. */
		this.outsideCalls = 1 - this.calls.reduce((sum, call) => sum + (call.parent ? 0 : call.weight), 0) /
			this.cells.reduce((sum, cell, at) => at % 3 === 1 ? sum + cell : sum, 0);
		/** @type {WindowGroup[]} */
		this.windows = data.windows;
		/** @type {Instruction[]} Every one that ran, if a server found few enough. */
		this.path = data.path || [];
	}
}

/** @param {string} text */
function readLengths(text) {
	const cells = unpack(text);
	/** @type {Map<number, Lengths>} */
	const lengths = new Map();
	/** @type {(at: number) => Example} */
	const example = at =>
		({ thread: cells[at], start: cells[at + 1], end: cells[at + 1] + cells[at + 2], weight: cells[at + 3] });

	for (let at = 0; at < cells.length; at += 11 + cells[at + 10])
		lengths.set(cells[at], {
			typical: example(at + 1), slowest: example(at + 5), firstBin: cells[at + 9],
			bins: [...cells.subarray(at + 11, at + 11 + cells[at + 10])],
		});
	return lengths;
}

/**
 * @param {string[]} lines
 * @param {number} index
 * @returns {Listing | undefined}
 */
function readListing(lines, index) {
	return (readLines(lines.filter(line => line.startsWith(`["listings.${index}.`))).listings || {})[index];
}

/** All that the page has of a capture by one weight. */
class Sheet extends Stretch {
	/**
	 * @param {number} number
	 * @param {string[]} lines
	 */
	constructor(number, lines) {
		const data = readLines(lines.filter(line => !line.startsWith('["listings.')));

		super(data);
		this.number = number;
		/** Listings are most of the text, and are read one at a time. */
		this.lines = lines;
		/** @type {Summary} */
		this.about = data;
		/** @type {{clock: string, origin: number, length: number}} */
		this.time = data.time;
		this.tables = { ...this.about.tables, ...report.tables };
		this.lengths = readLengths(data.lengths);
		this.functions = this.about.functions;
		this.leftOutLabel = this.functions.push(['[calls left out]', -1, '', 0]) - 1;
		/** @type {Map<string, number>} */
		this.byName = new Map();
		/** @type {string[]} What addresses call each function. */
		this.names = this.functions.map((_, index) => this.addName(index));
	}

	/** @param {number} index */
	wholeName(index) {
		const [title, , whole, isInlined] = this.functions[index];

		return (whole || title) + (isInlined ? ' [inlined]' : '');
	}

	/** @param {number} index */
	addName(index) {
		const name = this.wholeName(index), unique = this.byName.has(name) ? `${name} #${index}` : name;

		this.byName.set(unique, index);
		return unique;
	}

	/**
	 * The label that stands for a thread in the tree.
	 * @param {number} thread
	 */
	labelOf(thread) {
		return this.byName.get(this.about.threads[thread]) || LABEL_ALL;
	}
}

class Report {
	constructor() {
		const [head, ...sheets] = (byId('data').textContent || '').split('\n["sheet",').map(part => part.split('\n'));
		const data = readLines(head);

		/** @type {boolean} */
		this.isServed = data.isServed;
		/** @type {string[]} Each has a sheet. Those of the baseline follow. */
		this.weights = data.weights;
		/** @type {Device[]} */
		this.devices = data.devices;
		/** @type {Object<string, Table>} Those that are the same for every weight. */
		this.tables = data.tables || {};
		this.lines = new Map(sheets.map(lines => [parseInt(lines[0]), lines.slice(1)]));
		/** @type {Sheet[]} */
		this.sheets = [];
	}

	/** @param {number} number */
	sheet(number) {
		return this.sheets[number] = this.sheets[number] || new Sheet(number, this.lines.get(number) || []);
	}

	/** @param {Sheet} sheet */
	baselineOf(sheet) {
		const number = this.weights.length + sheet.number;

		return this.lines.has(number) ? this.sheet(number) : undefined;
	}
}

/**
 * One kind of question to the server. Only one is on its way at a time, and only the latest is kept.
 * @template Value
 */
class Question {
	/** @param {() => void} onAnswer */
	constructor(onAnswer) {
		this.onAnswer = onAnswer;
		this.query = '';
		this.isOpen = false;
		/** @type {{value?: Value, problem?: string}} */
		this.answer = {};
	}

	/**
	 * Gives neither a value nor a problem until the answer is here.
	 * @param {Object<string, number>} numbers See struct sl_html_question.
	 * @param {(lines: string[]) => Value} read
	 */
	ask(numbers, read) {
		const query = Object.entries(numbers).map(pair => pair.join('=')).join('&');

		if (!this.isOpen && query !== this.query)
			this.send(query, read);
		return query === this.query ? this.answer : {};
	}

	/**
	 * @param {string} query
	 * @param {(lines: string[]) => Value} read
	 */
	async send(query, read) {
		Object.assign(this, { query, isOpen: true, answer: {} });
		const reply = await fetch(`answer?${query}`).catch(() => null);
		const text = reply && await reply.text().catch(() => null);

		this.answer = reply && reply.ok && text !== null ? { value: read(text.split('\n')) } :
			{ problem: text || 'the server does not answer; start sightline view again' };
		this.isOpen = false;
		this.onAnswer();
	}
}

const report = new Report();
/** The one that is shown. */
let sheet = report.sheet(0); // eslint-disable-line prefer-const
