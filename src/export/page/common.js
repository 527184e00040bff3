/* The report's data, and what all parts of the page use. Its text is only ever set as text. */
'use strict';

/**
 * @typedef {[title: string, image: number, self: number, total: number, calls: number,
 *	whole: string, isInlined: number]} FunctionRow The whole name is empty if the title is that.
 * @typedef {[count: number, place: string, text: string, aside: string, self: number]} ListingRow
 *	A line's count includes what was inlined into it. -1 marks a caption, and -2 a line with no code.
 * @typedef {{source: ListingRow[], assembly: ListingRow[]}} Listing
 * @typedef {[start: number, length: number, cpu: number, thread: number]} CpuSlice
 * @typedef {[start: number, length: number, depth: number, callee: number, thread: number]} Call
 * @typedef {[time: number, cpu: number, thread: number, label: string, isLoss: number]} Mark
 * @typedef {{name: string, kind: string, cpu: number, outputs: number[]}} Device
 *
 * @typedef {object} Timeline
 * @property {string} clock
 * @property {number} start In the capture's time, in nanoseconds. Other times count from it.
 * @property {number} length
 * @property {string[]} threads One that is not selected has no name.
 * @property {CpuSlice[]} onCpu
 * @property {Call[]} calls
 * @property {Mark[]} marks
 *
 * @typedef {object} ReportData
 * @property {string} title
 * @property {string} source
 * @property {string} statement Whether the capture is whole, or partial and why.
 * @property {'whole'|'partial'|'loss'} verdict
 * @property {string} unit
 * @property {boolean} countsCalls
 * @property {[label: string, value: number, form: string, note: string][]} facts
 * @property {[label: string, count: number, meaning: string][]} losses
 * @property {string[]} notes
 * @property {string[]} images
 * @property {FunctionRow[]} functions
 * @property {[depth: number, callee: number, total: number][]} tree Depth first.
 * @property {Object<number, Listing>} listings By function.
 * @property {Timeline} timeline
 * @property {Device[]} devices
 */

/** @param {string} id */
function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Each line of the data is a path and its value, or some cells of a table and its width.
 * @returns {ReportData}
 */
function readData() {
	/** @type {any} */
	const data = {};

	for (const line of (byId('data').textContent || '').trim().split('\n')) {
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

const report = readData();
const grandTotal = report.tree[0][2];

/**
 * Makes an element, as the last child of another.
 * @param {Node} parent
 * @param {string} tag
 */
function add(parent, tag, className = '', text = '') {
	const child = document.createElement(tag);

	if (className)
		child.className = className;
	child.textContent = text;
	return parent.appendChild(child);
}

/** @param {number} count */
function formatCount(count) {
	return count.toLocaleString('en-US');
}

/** @param {number} part */
function formatShare(part, whole = grandTotal) {
	return `${(100 * part / whole).toFixed(1)}%`;
}

/**
 * @param {number} value
 * @param {string[]} units Each a thousand times the one before.
 */
function formatScaled(value, units, digits = 3) {
	const power = Math.min(Math.floor(Math.log10(Math.max(value, 1)) / 3), units.length - 1);

	return `${Number((value / 1000 ** power).toPrecision(digits))} ${units[power]}`;
}

/** @param {number} nanoseconds */
function formatTime(nanoseconds, digits = 3) {
	/* With timing off, the board's clock counts instructions. */
	const units = report.timeline.clock === 'none' ?
		['', 'K ', 'M ', 'G '].map(multiple => `${multiple}instructions`) : ['ns', 'µs', 'ms', 's'];

	return formatScaled(nanoseconds, units, digits);
}

/** @param {string} name */
function themeValue(name) {
	return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}

const LEAST_LETTERS = 6; // Fewer of a name say nothing.
const HUES = [24, 204, 152, 268, 46, 338, 180, 92];
const palette = { saturation: 0, lightness: 0 };

/** @param {number} index Of an image or a thread; -1 gives grey. */
function colour(index, shade = 0) {
	const hue = HUES[Math.max(index, 0) % HUES.length] + 12 * shade;

	return `hsl(${hue} ${index < 0 ? 0 : palette.saturation}% ${palette.lightness + 3 * shade}%)`;
}

/**
 * A function has its image's colour, in a shade that its name picks.
 * @param {number} index
 */
function functionColour(index) {
	const [name, image] = report.functions[index];
	let hash = 0;

	for (let i = 0; i < name.length; i++)
		hash = (hash * 31 + name.charCodeAt(i)) % 1009;
	return colour(image, hash / 504 - 1);
}

/** @param {string} name */
function withoutArguments(name) {
	let depth = 0, shown = '', before = ':';

	for (const token of name.match(/operator(?:<[<=>]*|[->=]+)|[^]/gu) || []) {
		depth -= Number(depth > 0 && token === '>' && before !== '-');
		shown += !depth ? token : shown.endsWith('…') ? '' : '…';
		depth += Number(token === '<' && (depth > 0 || !':<&'.includes(before)));
		before = token.slice(-1);
	}
	return shown;
}

/**
 * As sl_shorten() does it: a name first loses its template arguments, and then its middle.
 * @param {string} name
 * @param {number} width In characters.
 */
function shorten(name, width) {
	const letters = [...[...name].length > width ? withoutArguments(name) : name];
	const head = Math.floor((width - 1) / 3), tail = letters.length - (width - 1 - head);

	if (letters.length > width)
		letters.splice(head, tail - head, '…');
	return letters.join('').replace(/…+/g, '…');
}

/** @param {number} index */
function inlinedMark(index) {
	return report.functions[index][6] ? ' [inlined]' : '';
}

/** @param {number} index */
function wholeName(index) {
	return (report.functions[index][5] || report.functions[index][0]) + inlinedMark(index);
}

/**
 * In a narrow box, a function with no symbol shows its offset; its colour tells the image.
 * @param {number} index
 * @param {number} pixels
 */
function functionLabel(index, pixels) {
	const name = report.functions[index][0], marked = name + inlinedMark(index);
	const letters = Math.floor((pixels - 6) / 6.9);

	if (marked.length <= letters)
		return marked;
	if (name.length <= letters)
		return name;
	return letters < LEAST_LETTERS ? '' : shorten(name.replace(/^.*\+(?=0x[0-9a-f]+$)/, ''), letters);
}

/**
 * @param {MouseEvent} event
 * @param {string[]} lines The first is the heading. With none, the tip goes away.
 */
function showTip(event, lines) {
	const tip = byId('tip');

	tip.hidden = !lines.length;
	tip.replaceChildren();
	lines.forEach((line, i) => add(tip, i ? 'div' : 'strong', i ? 'quiet' : '', line));
	tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
	tip.style.top = `${Math.min(event.clientY + 18, innerHeight - tip.offsetHeight - 8)}px`;
}

/**
 * @param {string} id
 * @param {boolean} enabled
 */
function enable(id, enabled) {
	byId(id).toggleAttribute('disabled', !enabled);
}
