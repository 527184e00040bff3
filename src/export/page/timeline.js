/* Time from left to right: what ran on each CPU and, below that, one thread's calls. */
'use strict';

const GUTTER = 68, MARGIN = 16, RIGHT = 6, AXIS = 22, CPU_ROW = 22, LEVEL = 16;

/** One canvas of the timeline. It remembers what it drew, for the tip. */
class Strip {
	/**
	 * @param {string} id
	 * @param {TimelineView} view
	 */
	constructor(id, view) {
		this.canvas = /** @type {HTMLCanvasElement} */ (byId(id));
		this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext('2d'));
		this.view = view;
		this.width = 0;
		this.ink = '';
		/** @type {{x: number, y: number, w: number, h: number, tip: () => string[]}[]} */
		this.boxes = [];

		this.canvas.onpointerdown = event => {
			this.canvas.setPointerCapture(event.pointerId);
			view.drag = [this.timeAt(event), this.timeAt(event)];
		};
		this.canvas.onpointermove = event => this.move(event);
		this.canvas.onpointerup = () => view.endDrag();
		this.canvas.onpointerleave = event => showTip(event, []);
	}

	/** @param {PointerEvent} event */
	timeAt(event) {
		const share = Math.min(Math.max((event.offsetX - GUTTER) / this.width, 0), 1);

		return this.view.from + share * (this.view.to - this.view.from);
	}

	/** @param {number} time */
	xOf(time) {
		const share = (time - this.view.from) / (this.view.to - this.view.from);

		return GUTTER + this.width * Math.min(Math.max(share, 0), 1);
	}

	/** @param {PointerEvent} event */
	move(event) {
		const { offsetX: x, offsetY: y } = event;
		const hit = this.boxes.filter(box =>
			x >= box.x - 1 && x <= box.x + box.w + 1 && y >= box.y && y <= box.y + box.h).pop();

		showTip(event, hit && !this.view.drag ? hit.tip() : []);
		if (this.view.drag) {
			this.view.drag[1] = this.timeAt(event);
			this.view.draw();
		}
	}

	/** @param {number} height */
	begin(height) {
		this.canvas.style.height = `${height}px`;
		this.canvas.width = this.canvas.clientWidth * devicePixelRatio;
		this.canvas.height = height * devicePixelRatio;
		this.width = this.canvas.clientWidth - GUTTER - RIGHT;
		this.ink = themeValue('--label');
		this.boxes = [];
		this.pen.scale(devicePixelRatio, devicePixelRatio);
		this.pen.font = `11px ${getComputedStyle(document.body).fontFamily}`;
		this.pen.textBaseline = 'middle';
		Object.assign(this.pen, { letterSpacing: '0.01px' }); // Keeps 0x8 from becoming 0×8.
	}

	/**
	 * @param {string} text
	 * @param {number} x
	 * @param {number} y
	 */
	caption(text, x, y) {
		this.pen.fillStyle = themeValue('--quiet');
		this.pen.fillText(text, x, y);
	}

	/**
	 * @param {[start: number, length: number, y: number, height: number]} place
	 * @param {string} fill
	 * @param {() => string[]} tip
	 */
	box([start, length, y, h], fill, tip, label = '') {
		if (start > this.view.to || start + length < this.view.from)
			return;
		const x = this.xOf(start), w = length ? this.xOf(start + length) - x : 2;
		const letters = Math.floor((w - 8) / 6.4);

		this.pen.fillStyle = fill;
		this.pen.fillRect(x, y, w > 4 ? w - 1 : w, h);
		this.boxes.push({ x, y, w, h, tip });
		if (letters < 4 || !label)
			return;
		this.pen.fillStyle = this.ink;
		this.pen.fillText(shorten(label, letters), x + 5, y + h / 2 + 0.5, w - 8);
	}

	/**
	 * @param {Mark} mark
	 * @param {number} y
	 * @param {number} height
	 */
	mark([time, , , label, isLoss], y, height) {
		this.box([time, 0, y, height], themeValue(isLoss ? '--bad' : '--quiet'),
			() => [label, `at ${formatTime(time, 6)}`]);
	}

	end() {
		if (!this.view.drag)
			return;
		const [left, right] = this.view.drag.map(time => this.xOf(time));

		this.pen.fillStyle = `${themeValue('--accent')}40`;
		this.pen.fillRect(left, 0, right - left, this.canvas.clientHeight);
	}
}

class TimelineView {
	constructor() {
		const { onCpu, threads, start, length, clock } = report.timeline;
		const chooser = /** @type {HTMLSelectElement} */ (byId('thread'));
		const busy = threads.map(() => 0);

		onCpu.forEach(slice => busy[slice[3]] += slice[1]);
		this.cpus = [...new Set(onCpu.map(slice => slice[2]))].sort((a, b) => a - b);
		this.thread = busy.reduce((best, time, index) => time > busy[best] ? index : best, 0);
		this.from = 0;
		this.to = length;
		/** @type {number[] | null} */
		this.drag = null;
		this.cpuRows = new Strip('cpuRows', this);
		this.calls = new Strip('calls', this);

		threads.forEach(name => add(chooser, 'option', '', name).hidden = !name);
		chooser.selectedIndex = this.thread;
		chooser.onchange = () => {
			this.thread = chooser.selectedIndex;
			this.draw();
		};
		byId('timeline-reset').onclick = () => this.zoom(0, length);
		byId('clock').textContent = (clock === 'none' ? 'timing was off' :
			`${clock} time, from ${formatTime(start, 12)}`) + ' · drag to zoom';
		byId('timeline-card').hidden = !length;
	}

	/**
	 * @param {number} from
	 * @param {number} to
	 */
	zoom(from, to) {
		this.from = from;
		this.to = to;
		enable('timeline-reset', to - from < report.timeline.length);
		this.draw();
	}

	endDrag() {
		const [from, to] = (this.drag || [0, 0]).sort((a, b) => a - b);

		this.drag = null;
		if (to - from > Math.max((this.to - this.from) / 400, 10))
			this.zoom(from, to);
		else
			this.draw();
	}

	drawAxis() {
		const rough = (this.to - this.from) / 10, power = 10 ** Math.floor(Math.log10(rough));
		const step = power * ([1, 2, 5].find(factor => factor * power >= rough) || 10);

		for (let time = Math.ceil(this.from / step) * step; time < this.to - step / 2; time += step)
			this.cpuRows.caption(formatTime(time, 9), this.cpuRows.xOf(time), AXIS / 2 - 2);
	}

	drawCpuRows() {
		const { onCpu, marks, threads } = report.timeline, strip = this.cpuRows;
		const rows = new Map(this.cpus.map((cpu, row) => [cpu, AXIS + row * CPU_ROW]));

		strip.begin(AXIS + this.cpus.length * CPU_ROW + 6);
		this.drawAxis();
		for (const [cpu, y] of rows) {
			strip.caption(cpu < 0 ? 'Any CPU' : `CPU ${cpu}`, MARGIN, y + CPU_ROW / 2 - 2);
			strip.box([this.from, this.to - this.from, y, CPU_ROW - 4], themeValue('--wash'), () => []);
		}
		for (const [start, length, cpu, thread] of onCpu)
			strip.box([start, length, rows.get(cpu) || 0, CPU_ROW - 4], colour(thread + 3),
				() => [threads[thread], formatTime(length)], threads[thread]);
		for (const mark of marks.filter(each => rows.has(each[1])))
			strip.mark(mark, rows.get(mark[1]) || 0, CPU_ROW - 4);
		strip.end();
	}

	drawCalls() {
		const strip = this.calls, pixel = (this.to - this.from) / strip.canvas.clientWidth;
		const calls = report.timeline.calls.filter(([start, length, , , thread]) =>
			thread === this.thread && length >= pixel / 16 && start < this.to && start + length > this.from);
		const depths = calls.filter(call => call[1] >= 2 * pixel).map(call => call[2]);
		const height = LEVEL * (2 + depths.reduce((most, depth) => Math.max(most, depth), 0));

		strip.begin(height);
		strip.caption('Calls', MARGIN, LEVEL / 2);
		for (const [start, length, depth, callee] of calls)
			strip.box([start, length, depth * LEVEL, LEVEL - 1], functionColour(callee),
				() => [wholeName(callee), `${formatTime(length)}, from ${formatTime(start, 6)}`],
				functionLabel(callee, length / pixel));
		for (const mark of report.timeline.marks.filter(each => each[2] === this.thread))
			strip.mark(mark, 0, height);
		strip.end();
	}

	draw() {
		if (this.from === this.to)
			return;
		this.drawCpuRows();
		this.drawCalls();
	}
}
