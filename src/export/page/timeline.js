/* Moving about in time, by pointer, touch and keyboard. The range in sight is the chosen one. */
'use strict';

const LEAST_DRAG = 5; // Pixels.
const WHEEL_PAUSE = 200; // Milliseconds without a turn, after which the range is chosen.

class TimelineView {
	/** @param {Scope} scope */
	constructor(scope) {
		this.scope = scope;
		this.overview = new Strip('overview');
		this.tracks = new Strip('tracks');
		this.calls = new Strip('calls');
		/** @type {TimeRange | undefined} Where a gesture that is not over has got to. */
		this.moving = undefined;
		/** @type {{strip: Strip, x: number, range: TimeRange, time: number, pans: boolean, hasMoved: boolean} | undefined} */
		this.drag = undefined;
		/** @type {{strip: Strip, x: number, y: number} | undefined} Where the keyboard is. */
		this.cursor = undefined;
		this.wheelTimer = 0;
		this.follow = remembered(() => this.revealChosen());

		[this.overview, this.tracks, this.calls].forEach(strip => this.listenTo(strip));
		byId('earlier').onclick = () => this.pan(-0.5);
		byId('later').onclick = () => this.pan(0.5);
		byId('zoom-in').onclick = () => this.zoom(0.5);
		byId('zoom-out').onclick = () => this.zoom(2);
		byId('timeline-reset').onclick = () => state.change({ from: 0, to: 0 });
	}

	/** @param {Strip} strip */
	listenTo(strip) {
		const { canvas, pane } = strip;

		canvas.onpointerdown = event => this.startDrag(strip, event);
		canvas.onpointermove = event => this.move(strip, event);
		canvas.onpointerup = event => this.endDrag(event);
		canvas.onpointercancel = () => this.cancel();
		canvas.onpointerleave = pane.onblur = hideTip;
		canvas.addEventListener('wheel', event => this.turn(strip, event), { passive: false });
		pane.onkeydown = event => this.press(strip, event);
		pane.onscroll = () => pane.scrollTop !== strip.top && this.paint();
	}

	/** @returns {TimeRange} */
	range() {
		const { from, to } = this.moving || state.now;

		return to ? { from, to } : { from: 0, to: sheet.time.length };
	}

	/** @param {number} share Of the range. */
	pan(share) {
		const { from, to } = this.range(), by = Math.sign(share) * Math.ceil(Math.abs(share) * (to - from));

		state.change(rangeOf(from + by, to + by), 'pan');
	}

	/** @param {number} factor */
	zoom(factor) {
		const { from, to } = this.range(), middle = (from + to) / 2, half = factor * (to - from) / 2;

		state.change(rangeOf(middle - half, middle + half));
	}

	/* The pointer */

	/**
	 * A drag chooses a range. With Shift, or with a finger where there is room to, it pans.
	 * @param {Strip} strip
	 * @param {PointerEvent} event
	 */
	startDrag(strip, event) {
		const pans = strip !== this.overview && (event.shiftKey || (event.pointerType === 'touch' && state.now.to > 0));

		if (event.button !== 0)
			return;
		strip.canvas.setPointerCapture(event.pointerId);
		this.drag = { strip, x: event.clientX, range: this.range(), time: strip.timeAt(event), pans, hasMoved: false };
	}

	/**
	 * @param {Strip} strip
	 * @param {PointerEvent} event
	 */
	move(strip, event) {
		const { drag } = this, box = drag ? undefined : strip.boxAt(event);

		showTip(event, box ? box.tip() : []);
		strip.canvas.style.cursor = box && box.choose ? 'pointer' : '';
		if (!drag || !(drag.hasMoved = drag.hasMoved || Math.abs(event.clientX - drag.x) >= LEAST_DRAG))
			return;
		const { from, to } = drag.range, by = (drag.x - event.clientX) * (to - from) / strip.width;

		this.moving = drag.pans ? rangeOf(from + by, to + by) : undefined;
		this.paint();
		if (!drag.pans) {
			const [start, end] = [drag.time, strip.timeAt(event)].sort((a, b) => a - b);

			strip.box([start, end, strip.top, strip.inSight], `${palette.accent}40`);
		}
	}

	/** @param {PointerEvent} event */
	endDrag(event) {
		const { drag, moving } = this;

		this.drag = this.moving = undefined;
		if (!drag)
			return;
		const { strip, time, range } = drag, box = strip.boxAt(event), half = (range.to - range.from) / 2;

		if (drag.hasMoved)
			state.change(moving || rangeOf(Math.min(time, strip.timeAt(event)), Math.max(time, strip.timeAt(event))));
		else if (strip === this.overview)
			state.change(rangeOf(time - half, time + half));
		else if (box && box.choose)
			box.choose();
	}

	cancel() {
		this.drag = this.moving = undefined;
		this.paint();
	}

	/**
	 * Ctrl and the wheel zoom, as a pinch on a touchpad does. Sideways, the wheel pans.
	 * @param {Strip} strip
	 * @param {WheelEvent} event
	 */
	turn(strip, event) {
		const { from, to } = this.range(), sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
		const at = strip.timeAt(event), factor = 1.005 ** event.deltaY, by = sideways * (to - from) / strip.width;

		if (!event.ctrlKey && !event.shiftKey && Math.abs(sideways) <= Math.abs(event.deltaY))
			return;
		event.preventDefault();
		const next = this.moving = event.ctrlKey ? rangeOf(at - factor * (at - from), at + factor * (to - at)) : rangeOf(from + by, to + by);

		this.paint();
		clearTimeout(this.wheelTimer);
		this.wheelTimer = setTimeout(() => {
			this.moving = undefined;
			state.change(next, 'wheel');
		}, WHEEL_PAUSE);
	}

	/* The keyboard */

	/**
	 * @param {Strip} strip
	 * @param {KeyboardEvent} event
	 */
	press(strip, event) {
		const { cursor } = this, boxes = strip.boxes.filter(box => box.choose && box.w >= 1);
		const at = cursor && cursor.strip === strip ? boxes.find(box => box.x === cursor.x && box.y === cursor.y) : undefined;
		/** @type {(across: number, down: number) => () => void} */
		const step = (across, down) => () => this.moveTo(strip, at ? nearestBox(boxes, at, across, down) : boxes[0]);

		dispatchKey(event, {
			ArrowLeft: step(-1, 0), ArrowRight: step(1, 0), ArrowUp: step(0, -1), ArrowDown: step(0, 1),
			Enter: () => at && at.choose && at.choose(),
			'Shift+ArrowLeft': () => this.pan(-0.25), 'Shift+ArrowRight': () => this.pan(0.25),
			'+': () => this.zoom(0.5), '=': () => this.zoom(0.5), '-': () => this.zoom(2),
			Escape: () => state.change({ from: 0, to: 0 }),
		});
	}

	/**
	 * @param {Strip} strip
	 * @param {Box} [box]
	 */
	moveTo(strip, box) {
		if (!box)
			return;
		this.cursor = { strip, x: box.x, y: box.y };
		strip.pane.scrollTop = Math.max(Math.min(strip.pane.scrollTop, box.y), box.y + box.h - strip.pane.clientHeight);
		this.paint();
		const { x, y } = strip.placeOf(box);

		Object.assign(strip.pen, { strokeStyle: palette.ink, lineWidth: 2 });
		strip.pen.strokeRect(box.x, box.y, box.w, box.h);
		announce(x, y, box.tip());
	}

	/* Drawing */

	/** The chosen thread, or else the one that ran the most in the range. */
	shownThread() {
		const { from, to } = this.range(), busy = sheet.about.threads.map(() => 0);

		sheet.onCpu.forEach(turn => busy[turn.thread] += overlap(turn, from, to));
		return state.thread() >= 0 ? state.thread() : busy.reduce((best, time, i) => time > busy[best] ? i : best, 0);
	}

	stretch() {
		return this.moving ? sheet : this.scope.stretch;
	}

	paintCalls() {
		(sheet.about.isSampled ? drawSamples : drawCalls)(this.calls, this.stretch(), this.range(), this.shownThread());
	}

	paint() {
		const range = this.range(), thread = this.shownThread();
		const { clock, origin } = sheet.time, { threads } = sheet.about;

		drawOverview(this.overview, this.scope, range);
		drawTracks(this.tracks, this.stretch(), range);
		this.paintCalls();
		byId('clock').textContent = (clock === 'none' ? 'timing was off, so the axis counts instructions' :
			`${clock} time, from ${formatTime(origin, 12)}`) +
			(threads.length > 1 ? ` · ${countTitle().toLowerCase()} of ${threads[thread]}` : '');
	}

	/* In a deep stack, the chosen function's widest call may be far down. */
	revealChosen() {
		const strip = this.calls, chosen = state.chosen();
		const [widest] = strip.boxes.filter(box => box.callee === chosen).sort((a, b) => b.w - a.w);

		if (widest && !(strip.shows(widest.y, 0) && strip.shows(Math.min(widest.y + 2 * LEVEL, strip.height - 1), 0))) {
			strip.pane.scrollTop = widest.y - 2 * LEVEL;
			if (strip.pane.scrollTop !== strip.top)
				this.paintCalls();
		}
	}

	/** @param {Scope} scope */
	draw(scope) {
		const { from, to } = state.now;

		this.scope = scope;
		byId('timeline-card').hidden = !sheet.time.length;
		if (!sheet.time.length)
			return;
		['timeline-reset', 'zoom-out'].forEach(id => enable(id, to > 0));
		enable('earlier', from > 0);
		enable('later', to > 0 && to < sheet.time.length);
		this.paint();
		this.follow(scope, state.chosen());
		drawLengths();
	}
}

/**
 * @param {Box[]} boxes
 * @param {Box} at
 * @param {number} across -1, 0 or 1; and so is
 * @param {number} down
 */
function nearestBox(boxes, at, across, down) {
	/** @type {(box: Box) => number} */
	const distance = box => 1e5 * Math.abs(box.y - at.y) + (down && box.x <= at.x && box.x + box.w > at.x ? 0 : Math.abs(box.x - at.x));

	return boxes.filter(box => Math.sign(box.y - at.y) === down && (down || Math.sign(box.x - at.x) === across))
		.sort((a, b) => distance(a) - distance(b))[0];
}
