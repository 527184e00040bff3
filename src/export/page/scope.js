/*
 * The figures for the chosen thread and time, which every view shows.
 *
 * A server decodes a short range exactly. Otherwise a range is made of whole intervals, which are
 * exact too, but for a time that differs a little. A range that is too short for that is made of the
 * calls that the page holds.
 */
'use strict';

const MOST_DECODED = 20e6; // Instructions or cycles. A server answers for this many at once.
const MOST_SAMPLES_READ = 100e3;
const MOST_SLACK = 0.15; // Of a range's weight, if intervals are to stand for it.

/** @type {(span: {start: number, end: number}, from: number, to: number) => number} */
const overlap = ({ start, end }, from, to) => Math.max(Math.min(end, to) - Math.max(start, from), 0);

/** @type {(span: {start: number, end: number}, from: number, to: number) => number} */
const shareInside = (span, from, to) =>
	span.end > span.start ? overlap(span, from, to) / (span.end - span.start) : Number(span.start >= from && span.start < to);

/** Whether the server can decode the chosen time without keeping the user waiting. */
const isShortRange = remembered(/** @type {(of: Sheet, from: number, to: number) => boolean} */ (of, from, to) => {
	const { isSampled } = of.about;
	let size = 0;

	for (const interval of of.intervals) {
		const share = to ? shareInside(interval, from, to) : 1;

		for (let at = interval.first; share && at < interval.last; at += 3)
			size += share * of.cells[at + (isSampled ? 2 : 1)];
	}
	return size <= (isSampled ? MOST_SAMPLES_READ : MOST_DECODED);
});

/**
 * Each interval's weight in one thread and function.
 * @param {Sheet} of
 * @param {number} label The thread's, or LABEL_ALL.
 */
function weighIntervals({ tree, cells, intervals }, label, index = LABEL_ALL) {
	const inThread = nodesWithin(tree, new Set([label])), inFunction = nodesWithin(tree, new Set([index]));

	return intervals.map(({ first, last }) => {
		let weight = 0;

		for (let at = first; at < last; at += 3)
			weight += inThread[cells[at]] * inFunction[cells[at]] * cells[at + 1];
		return weight;
	});
}

const weighThread = remembered(weighIntervals);

/**
 * The intervals that lie mostly in a range, and about what share of the weight is on the wrong side.
 * @param {number} label
 * @param {number} from
 * @param {number} to
 */
function fitIntervals(label, from, to) {
	const weights = weighThread(sheet, label);
	const inside = sheet.intervals.filter((interval, i) => weights[i] && shareInside(interval, from, to) >= 0.5);
	let wanted = 0, wrong = 0;

	sheet.intervals.forEach((interval, i) => {
		const share = shareInside(interval, from, to);

		wanted += weights[i] * share;
		wrong += weights[i] * Math.min(share, 1 - share);
	});
	return { inside, wanted, slack: wrong && wrong / wanted };
}

/** @type {(call: Call) => boolean} */
const hasAllCallees = call => !call.leftOut && call.children.every(hasAllCallees);

/** @type {(call: Call | undefined, outer: Call) => boolean} */
const isInside = (call, outer) => Boolean(call && (call === outer || isInside(call.parent, outer)));

/**
 * The part of a call's own time, and of its callees' that are left out, that is in a range.
 * @param {Call} call
 * @param {number} from
 * @param {number} to
 */
function ownShareInside(call, from, to) {
	let all = call.end - call.start, inside = overlap(call, from, to);

	for (const child of call.children) {
		all -= child.end - child.start;
		inside -= overlap(child, from, to);
	}
	return all > 0 ? Math.max(inside, 0) / all : Number(call.start >= from && call.start < to);
}

/** @typedef {{self: number, count: number, children: Map<number, Draft>}} Draft */

/** @param {Draft} root */
function stacksOfDraft(root) {
	/** @type {number[]} */
	const pairs = [], /** @type {number[]} */ cells = [];
	let ended = 0;
	/** @type {(draft: Draft, callee: number) => void} */
	const visit = (draft, callee) => {
		cells.push(pairs.length / 2, Math.round(draft.self), draft.count);
		pairs.push(ended, callee);
		ended = 0;
		draft.children.forEach(visit);
		ended++;
	};

	visit(root, LABEL_ALL);
	return new Stacks(new Tree(pairs), cells, LABEL_ALL);
}

/**
 * @param {Call[]} calls Callers first.
 * @param {(call: Call) => number} shareOf
 * @param {number} from
 * @param {number} least The weight that there is known to be. What the calls lack of it is left out.
 */
function stacksOfCalls(calls, shareOf, from, least = 0) {
	/** @type {() => Draft} */
	const blank = () => ({ self: 0, count: 0, children: new Map() });
	/** @type {(draft: Draft, callee: number) => Draft} */
	const childOf = (draft, callee) => {
		const child = draft.children.get(callee) || blank();

		draft.children.set(callee, child);
		return child;
	};
	/** @type {Map<Call | undefined, Draft>} */
	const drafts = new Map(), root = blank();

	for (const call of calls) {
		const above = drafts.get(call.parent) || childOf(root, sheet.labelOf(call.thread)), share = shareOf(call);
		const lacksCaller = call.depth > (call.parent ? call.parent.depth + 1 : 0);
		const draft = childOf(lacksCaller ? childOf(above, sheet.leftOutLabel) : above, call.callee);

		drafts.set(call, draft);
		draft.self += share * call.self;
		draft.count += Number(share > 0 && call.isWhole && call.start >= from);
		if (call.leftOut)
			childOf(draft, sheet.leftOutLabel).self += share * call.leftOut;
		least -= share * (call.self + call.leftOut);
	}
	if (least > 0)
		childOf(childOf(root, sheet.leftOutLabel), sheet.leftOutLabel).self += least;
	return stacksOfDraft(root);
}

/**
 * @param {number} thread
 * @param {number} from
 * @param {number} to
 * @returns {{stacks: Stacks, note: string}}
 */
function weighRange(thread, from, to) {
	const label = thread < 0 ? LABEL_ALL : sheet.labelOf(thread), fit = fitIntervals(label, from, to);
	const calls = sheet.calls.filter(call => (thread < 0 || call.thread === thread) && call.start <= to && call.end >= from);
	const only = calls.find(call => call.start === from && call.end === to && call.callee === state.chosen()) ||
		calls.find(call => call.start === from && call.end === to);
	const isOneCall = only && (thread >= 0 || sheet.about.threads.length === 1);
	const isClose = sheet.about.isSampled || fit.slack <= MOST_SLACK;

	if (only && isOneCall && (hasAllCallees(only) || !isClose))
		return {
			stacks: stacksOfCalls(calls, call => Number(isInside(call, only)), from),
			note: `in this call of ${sheet.functions[only.callee][0]}, without inlined functions`,
		};
	const estimate = isClose ? undefined :
		stacksOfCalls(calls, call => ownShareInside(call, from, to), from, sheet.outsideCalls > 0.01 ? fit.wanted : 0);

	/* Calls say little where most of them are left out. */
	if (estimate && (!fit.inside.length || estimate.tally().self[sheet.leftOutLabel] <= fit.slack * estimate.sum))
		return { stacks: estimate, note: 'in this range, estimated from the calls that the page holds, without inlined functions' };
	return {
		stacks: new Stacks(sheet.tree, sheet.cells, label, fit.inside),
		note: fit.slack ? `in the intervals nearest to this range, which differ from it by about ${Math.ceil(100 * fit.slack)}%` : 'in this range',
	};
}

/**
 * Gives the baseline's functions the sheet's numbers. A program may have been renamed, and a function
 * inlined or no longer so. Those that the sheet lacks are added to it.
 * @param {Sheet} baseline
 */
function matchFunctions(baseline) {
	/** @type {(of: Sheet, index: number) => string[]} From the best way to match to the worst. */
	const keysOf = (of, index) => {
		const [title, image, whole] = of.functions[index];

		return [`${of.about.images[image]}\n${of.wholeName(index)}`, of.wholeName(index), `\n${whole || title}`];
	};
	/** @type {Map<string, number>} */
	const numbers = new Map();

	sheet.functions.forEach((_, index) => keysOf(sheet, index).forEach(key => numbers.has(key) || numbers.set(key, index)));
	return baseline.functions.map(([title, image, whole, isInlined], index) => {
		const key = keysOf(baseline, index).find(each => numbers.has(each));
		const { images } = sheet.about, name = baseline.about.images[image];

		if (key !== undefined)
			return numbers.get(key) || LABEL_ALL;
		if (image >= 0 && !images.includes(name))
			images.push(name);
		sheet.functions.push([title, images.indexOf(name), whole, isInlined]);
		return sheet.names.push(sheet.addName(sheet.functions.length - 1)) - 1;
	});
}

/** @type {Map<Sheet, Stacks>} */
const baselineStacks = new Map();

function weighBaseline() {
	const baseline = report.baselineOf(sheet);

	if (baseline && !baselineStacks.has(sheet)) {
		const numbers = matchFunctions(baseline), { tree } = baseline;

		tree.callee = tree.callee.map(index => numbers[index]);
		baselineStacks.set(sheet, new Stacks(tree, baseline.cells, LABEL_ALL));
	}
	return baselineStacks.get(sheet);
}

class Scope {
	/**
	 * @param {number} thread Or -1.
	 * @param {number} from
	 * @param {number} to Or 0.
	 * @param {Stretch} [decoded] A server's answer for that time.
	 */
	constructor(thread, from, to, decoded) {
		const before = weighBaseline(), stretch = decoded || sheet;

		this.label = thread < 0 ? LABEL_ALL : sheet.labelOf(thread);
		const { stacks, note } = to && !decoded ? weighRange(thread, from, to) : {
			stacks: new Stacks(stretch.tree, stretch.cells, this.label),
			note: to ? 'in this range' : '',
		};

		this.stretch = stretch;
		this.stacks = stacks;
		this.note = note;
		this.isWhole = !to && thread < 0;
		this.functions = stacks.tally();
		/** The baseline has other threads and times, so only the whole captures compare. */
		this.before = this.isWhole && before ? { stacks: before, functions: before.tally() } : undefined;
		this.roots = [false, true].map(isInverted => {
			const root = new Branch(stacks, isInverted, this.label);

			root.before = this.before && new Branch(this.before.stacks, isInverted, LABEL_ALL);
			return root;
		});
	}

	/** @param {number} weight */
	share(weight) {
		return formatShare(weight, this.stacks.sum);
	}
}
