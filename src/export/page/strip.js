/* One canvas of the timeline. It remembers what it drew, for the pointer and the keyboard. */
'use strict';

const GUTTER = 64, MARGIN = 16, RIGHT = 10, MOST_HEIGHT = 240;

/**
 * @typedef {object} Item What a box stands for.
 * @property {string} kind
 * @property {() => string[]} tip
 * @property {() => void} [choose]
 * @property {number} [callee]
 * @typedef {Item & {x: number, y: number, w: number, h: number}} Box
 */

const makeHatching = remembered(/** @param {typeof palette} colours */ colours => {
	const tile = Object.assign(document.createElement('canvas'), { width: 6, height: 6 });
	const pen = /** @type {CanvasRenderingContext2D} */ (tile.getContext('2d'));

	pen.fillStyle = `${colours.quiet}90`;
	for (let i = 0; i < 6; i++)
		pen.fillRect(i, 5 - i, 1, 1);
	return pen.createPattern(tile, 'repeat') || colours.wash;
});

class Strip {
	/** @param {string} id Of an element that holds a spacer, which holds the canvas. */
	constructor(id) {
		this.pane = byId(id);
		this.canvas = /** @type {HTMLCanvasElement} */ (this.pane.querySelector('canvas'));
		this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext('2d'));
		this.from = this.to = this.width = this.top = this.height = this.inSight = 0;
		/** @type {Box[]} */
		this.boxes = [];
	}

	/**
	 * The canvas is only as tall as what is in sight, and is drawn again when that scrolls.
	 * @param {{from: number, to: number}} range
	 * @param {number} height
	 */
	begin({ from, to }, height) {
		const { canvas, pen, pane } = this;
		const inSight = Math.min(height, MOST_HEIGHT), width = this.pane.clientWidth;
		const top = Math.max(Math.min(pane.scrollTop, height - inSight), 0);
		const [across, down] = [width, inSight].map(size => Math.round(size * devicePixelRatio));

		Object.assign(this, { from, to, inSight, top, height, width: width - GUTTER - RIGHT, boxes: [] });
		/** @type {HTMLElement} */ (canvas.parentElement).style.height = `${height}px`;
		pane.style.height = canvas.style.height = `${inSight}px`;
		if (canvas.width !== across || canvas.height !== down)
			Object.assign(canvas, { width: across, height: down });
		pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, -top * devicePixelRatio);
		pen.clearRect(0, top, width, inSight);
		pen.lineWidth = 1;
		pen.font = `11px ${palette.font}`;
		pen.textBaseline = 'middle';
		Object.assign(pen, { letterSpacing: '0.01px' }); // Keeps 0x8 from becoming 0×8.
	}

	/**
	 * @param {number} y
	 * @param {number} height
	 */
	shows(y, height) {
		return y + height > this.top && y < this.top + this.inSight;
	}

	/** @param {number} time */
	xOf(time) {
		return GUTTER + this.width * Math.min(Math.max((time - this.from) / (this.to - this.from), 0), 1);
	}

	/** @param {{clientX: number}} event */
	timeAt({ clientX }) {
		const share = (clientX - this.canvas.getBoundingClientRect().left - GUTTER) / this.width;

		return this.from + Math.min(Math.max(share, 0), 1) * (this.to - this.from);
	}

	/** @param {MouseEvent} event */
	boxAt({ clientX, clientY }) {
		const corner = this.canvas.getBoundingClientRect(), x = clientX - corner.left, y = clientY - corner.top + this.top;
		const near = this.boxes.filter(box => x >= box.x - 2 && x <= box.x + box.w + 2 && y >= box.y && y <= box.y + box.h);

		return near.filter(box => x >= box.x && x <= box.x + box.w).pop() || near.pop();
	}

	/**
	 * Where a box's middle is in the window.
	 * @param {Box} box
	 */
	placeOf({ x, y, w, h }) {
		const corner = this.canvas.getBoundingClientRect();

		return { x: corner.left + x + w / 2, y: corner.top + y + h / 2 - this.top };
	}

	/**
	 * @param {string} text
	 * @param {number} x
	 * @param {number} y
	 */
	write(text, x, y, ink = palette.quiet, room = 1e4) {
		this.pen.fillStyle = ink;
		this.pen.fillText(text, x, y, room);
	}

	/**
	 * Draws a stretch of time, at least @least pixels wide. Gives nothing if it is out of the range.
	 * @param {[start: number, end: number, y: number, height: number]} place
	 * @param {string | CanvasPattern} fill Empty for a box that is only there to be pointed at.
	 * @param {Item} [item]
	 */
	box([start, end, y, h], fill, item, least = 0.5) {
		if (start > this.to || end < this.from)
			return undefined;
		const x = this.xOf(start), w = Math.max(this.xOf(end) - x, least);

		if (fill && this.shows(y, h)) {
			this.pen.fillStyle = fill;
			this.pen.fillRect(x, y, w > 4 ? w - 1 : w, h);
		}
		if (item)
			this.boxes.push({ x, y, w, h, kind: item.kind, tip: item.tip, choose: item.choose, callee: item.callee });
		return { x, y, w, h };
	}

	/**
	 * @param {{x: number, y: number, w: number, h: number} | undefined} box
	 * @param {(pixels: number) => string} text
	 */
	label(box, text, ink = palette.label) {
		if (box && box.w > 34 && this.shows(box.y, box.h))
			this.write(text(box.w), box.x + 4, box.y + box.h / 2 + 0.5, ink, box.w - 7);
	}
}
