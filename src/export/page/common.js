/* What all parts of the page use: elements, figures, names and colours. */
'use strict';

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

/**
 * Gives a function that repeats its last result while its arguments are the same. It takes more than
 * the work does: whatever else that depends on.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...values: Arguments) => Result} work
 * @returns {(...values: [...Arguments, ...unknown[]]) => Result}
 */
function remembered(work) {
	/** @type {{values: unknown[], result: Result} | undefined} */
	let last;

	return (...values) => {
		if (!last || last.values.some((value, i) => value !== values[i]))
			last = { values, result: work(.../** @type {any} */ (values)) };
		return last.result;
	};
}

const COUNTS = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });

/** @param {number} count */
function formatCount(count) {
	return COUNTS.format(count);
}

/**
 * @param {number} count
 * @param {string} noun
 */
function formatMany(count, noun) {
	return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** @param {number} change */
function formatChange(change) {
	return (change > 0 ? '+' : '') + formatCount(change);
}

/** @param {number} weight */
function formatWeight(weight) {
	return `${formatCount(weight)} ${sheet.about.unit}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function formatShare(part, whole) {
	return `${(100 * part / (whole || 1)).toFixed(1)}%`;
}

/**
 * @param {number} value
 * @param {string[]} units Each a thousand times the one before.
 */
function formatScaled(value, units, digits = 3) {
	const power = Math.min(Math.floor(Math.log10(Math.max(value, 1)) / 3), units.length - 1);

	return `${Number((value / 1000 ** power).toPrecision(digits))} ${units[power]}`.trim();
}

/** @param {number} nanoseconds */
function formatTime(nanoseconds, digits = 3) {
	/* With timing off, the board's clock counts instructions. */
	const units = sheet.time.clock === 'none' ?
		['', 'K ', 'M ', 'G '].map(multiple => `${multiple}instructions`) : ['ns', 'µs', 'ms', 's'];

	return formatScaled(nanoseconds, units, digits);
}

/**
 * With just enough digits to tell it from a time that is @step away.
 * @param {number} time
 * @param {number} step
 */
function formatInstant(time, step) {
	return formatTime(time, Math.min(Math.ceil(Math.log10(Math.max(time / step, 1))) + 2, 15));
}

/** @type {(from: number, to: number) => string} */
const formatRange = (from, to) => `${formatInstant(from, (to - from) / 10)} to ${formatInstant(to, (to - from) / 10)}`;

const LEAST_LETTERS = 6; // Fewer of a name say nothing.
const HUES = [24, 204, 152, 268, 46, 338, 180, 92];

function readPalette() {
	const style = getComputedStyle(document.documentElement);
	/** @type {(name: string) => string} */
	const value = name => style.getPropertyValue(`--${name}`).trim();

	return {
		saturation: Number(value('saturation')), lightness: Number(value('lightness')),
		label: value('label'), quiet: value('quiet'), wash: value('wash'), card: value('card'), ink: value('ink'),
		accent: value('accent'), bad: value('bad'), good: value('good'), font: value('sans'),
	};
}

let palette = readPalette(); // eslint-disable-line prefer-const

/** @param {number} index Of an image or a thread; -1 gives grey. */
function colour(index, shade = 0) {
	const hue = HUES[Math.max(index, 0) % HUES.length] + 12 * shade;

	return `hsl(${hue} ${index < 0 ? 0 : palette.saturation}% ${palette.lightness + 3 * shade}%)`;
}

const coloursOf = remembered(() => /** @type {string[]} */ ([]));

/**
 * A function has its image's colour, in a shade that its name picks.
 * @param {number} index
 */
function functionColour(index) {
	const known = coloursOf(sheet, palette), [name, image] = sheet.functions[index];
	let hash = 0;

	for (let i = 0; !known[index] && i < name.length; i++)
		hash = (hash * 31 + name.charCodeAt(i)) % 1009;
	return known[index] = known[index] || colour(image, hash / 504 - 1);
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
	const letters = [...name.includes('<') && [...name].length > width ? withoutArguments(name) : name];
	const head = Math.floor((width - 1) / 3), tail = letters.length - (width - 1 - head);

	if (letters.length > width)
		letters.splice(head, tail - head, '…');
	return letters.join('').replace(/…+/g, '…');
}

/** @param {number} index */
function inlinedMark(index) {
	return sheet.functions[index][3] ? ' [inlined]' : '';
}

/** @param {number} index */
function isLabel(index) {
	return sheet.functions[index][1] < 0;
}

/** @param {number} index */
function imageOf(index) {
	return sheet.about.images[sheet.functions[index][1]] || '';
}

/**
 * In a narrow box, a function with no symbol shows its offset; its colour tells the image.
 * @param {number} index
 * @param {number} pixels
 */
function functionLabel(index, pixels) {
	const name = sheet.functions[index][0], marked = name + inlinedMark(index);
	const letters = Math.floor((pixels - 6) / 6.9);

	if (marked.length <= letters)
		return marked;
	if (name.length <= letters)
		return name;
	return letters < LEAST_LETTERS ? '' : shorten(name.replace(/^.*\+(?=0x[0-9a-f]+$)/, ''), letters);
}

/**
 * @param {{clientX: number, clientY: number}} event
 * @param {string[]} lines The first is the heading. With none, the tip goes away.
 */
function showTip(event, lines) {
	const tip = byId('tip');

	tip.hidden = !lines.length;
	tip.replaceChildren();
	lines.forEach((line, i) => add(tip, i ? 'div' : 'strong', i ? 'quiet' : '', line));
	tip.style.left = `${Math.max(Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20), 0)}px`;
	tip.style.top = `${Math.min(event.clientY + 18, innerHeight - tip.offsetHeight - 8)}px`;
}

/**
 * @param {string} id
 * @param {boolean} enabled
 */
function enable(id, enabled) {
	byId(id).toggleAttribute('disabled', !enabled);
}

function hideTip() {
	byId('tip').hidden = true;
}

/**
 * Says what the keyboard has come to, on the screen and to a screen reader.
 * @param {number} clientX
 * @param {number} clientY
 * @param {string[]} lines
 */
function announce(clientX, clientY, lines) {
	showTip({ clientX, clientY }, lines);
	byId('spoken').textContent = lines.join(', ');
}

/**
 * Calls the action for the key, if there is one. Shift is part of an arrow's name: "Shift+ArrowUp".
 * @param {KeyboardEvent} event
 * @param {Object<string, () => void>} actions
 */
function dispatchKey(event, actions) {
	const action = actions[(event.shiftKey && event.key.startsWith('Arrow') ? 'Shift+' : '') + event.key];

	if (!action || event.ctrlKey || event.altKey || event.metaKey)
		return;
	event.preventDefault();
	action();
}

/**
 * @param {HTMLElement} bar
 * @param {string[]} names
 * @param {string} current
 * @param {(name: string) => void} choose
 */
function drawTabs(bar, names, current, choose) {
	/* A button that stays keeps the keyboard's focus. */
	if (bar.textContent !== names.join('')) {
		bar.replaceChildren();
		names.forEach(name => add(bar, 'button', '', name).onclick = () => choose(name));
	}
	for (const button of bar.children)
		button.setAttribute('aria-pressed', String(button.textContent === current));
}
