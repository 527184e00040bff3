/* What the user has chosen. The address holds all of it, so a reload keeps it and Back undoes a step. */
'use strict';

const DEFAULTS = {
	weight: '',
	thread: '',
	from: 0,
	to: 0, // If 0, the whole time.
	function: '',
	search: '',
	zoom: '', // The functions from the flame graph's root to its focus.
	flame: '',
	table: 'Functions',
	sort: '',
	detail: '',
};

/** @typedef {typeof DEFAULTS} Choices */

function readAddress() {
	/** @type {any} */
	const choices = { ...DEFAULTS };

	for (const [key, value] of new URLSearchParams(location.hash.slice(1)))
		if (Object.keys(DEFAULTS).includes(key))
			choices[key] = typeof choices[key] === 'number' ? Math.max(parseInt(value) || 0, 0) : value;
	if (choices.to <= choices.from)
		choices.from = choices.to = 0;
	return /** @type {Choices} */ (choices);
}

const state = {
	now: readAddress(),
	onChange: () => {},
	gesture: '',

	/**
	 * @param {Partial<Choices>} changes
	 * @param {string} gesture Changes in a row that name the same one, such as typing, are one step.
	 */
	change(changes, gesture = '') {
		const next = { ...this.now, ...changes };
		const entries = Object.entries(next).filter(([key, value]) => value !== /** @type {any} */ (DEFAULTS)[key]);
		const address = `#${new URLSearchParams(entries.map(([key, value]) => [key, String(value)]))}`;

		if (address !== (location.hash || '#'))
			history[gesture && gesture === this.gesture ? 'replaceState' : 'pushState'](null, '', address);
		this.gesture = gesture;
		this.now = next;
		this.onChange();
	},

	/** The chosen function's number, or -1. */
	chosen() {
		const index = sheet.byName.get(this.now.function);

		return index === undefined || isLabel(index) ? -1 : index;
	},

	/** The chosen thread's number, or -1. */
	thread() {
		return sheet.about.threads.indexOf(this.now.thread);
	},
};

window.onpopstate = () => {
	state.now = readAddress();
	state.gesture = '';
	state.onChange();
};

/**
 * The change that chooses a function. A label changes nothing.
 * @param {number} index
 */
function choiceOf(index) {
	return isLabel(index) ? {} : { function: sheet.names[index] };
}

/**
 * The change that shows a stretch of time, once it is moved inside the capture.
 * @param {number} from
 * @param {number} to
 */
function rangeOf(from, to) {
	const length = Math.max(Math.round(to - from), 1);
	const start = Math.max(Math.min(Math.round(from), sheet.time.length - length + 1), 0);

	return length >= sheet.time.length ? { from: 0, to: 0 } : { from: start, to: start + length };
}

/**
 * Goes to one call: its function, its thread and its time.
 * @param {number} callee
 * @param {Example} call
 */
function showCall(callee, { thread, start, end }) {
	const { threads } = sheet.about;

	state.change({ ...choiceOf(callee), ...rangeOf(start, end), thread: threads.length > 1 ? threads[thread] : '', zoom: '' });
}
