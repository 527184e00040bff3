/* What the timeline draws: the whole time, each CPU's threads, and one thread's calls or samples. */
'use strict';

const AXIS = 20, TRACK = 22, LEVEL = 17, OVERVIEW = 34, SAMPLE_WIDTH = 3, MOST_LEVELS = 1024;

/** @typedef {{from: number, to: number}} TimeRange */

/** @type {(text: string) => (pixels: number) => string} */
const fitted = text => pixels => shorten(text, Math.floor((pixels - 8) / 6.4));

const weighChosen = remembered(weighIntervals);

/**
 * How much ran when. It has all of the chosen function, also the calls that are left out below.
 * @param {Strip} strip
 * @param {Scope} scope
 * @param {TimeRange} range
 */
function drawOverview(strip, scope, range) {
	const { length } = sheet.time;
	const weights = [weighThread(sheet, scope.label), weighChosen(sheet, scope.label, state.chosen())];

	strip.begin({ from: 0, to: length }, OVERVIEW);
	const columns = Math.max(Math.min(Math.floor(strip.width / 2), sheet.about.isSampled ? Math.ceil(sheet.intervals.length / 4) : Infinity), 1);
	const step = length / columns, sums = [0, 1].map(() => new Float64Array(columns));

	sheet.intervals.forEach((interval, i) => {
		for (let column = Math.floor(interval.start / step); column * step <= interval.end && column < columns; column++)
			sums.forEach((sum, kind) => sum[column] += weights[kind][i] * shareInside(interval, column * step, (column + 1) * step));
	});
	const scale = (OVERVIEW - 6) / (Math.max(...sums[0]) || 1);

	strip.write('Whole', MARGIN, OVERVIEW / 2);
	sums.forEach((sum, kind) => {
		strip.pen.fillStyle = kind ? palette.accent : `${palette.quiet}50`;
		strip.pen.beginPath();
		sum.forEach((weight, column) => strip.pen.rect(strip.xOf(column * step), OVERVIEW - 2, strip.width / columns,
			weight && -Math.max(weight * scale, 1)));
		strip.pen.fill();
	});
	if (range.to - range.from < length) {
		const frame = strip.box([range.from, range.to, 1, OVERVIEW - 2], `${palette.accent}30`, undefined, 2);

		strip.pen.strokeStyle = palette.ink;
		if (frame)
			strip.pen.strokeRect(frame.x, frame.y, frame.w, frame.h);
	}
}

/**
 * Takes the least round step at which the labels do not touch.
 * @param {Strip} strip
 */
function drawAxis(strip) {
	const { from, to, width, pen } = strip;
	/** @type {(time: number, step: number) => string} */
	const labelOf = (time, step) => formatInstant(time, step).replace(/ ?instructions/, '');
	/** @type {(step: number) => number[]} */
	const ticksOf = step => Array.from({ length: Math.floor(to / step) - Math.ceil(from / step) + 1 },
		(_, i) => (Math.ceil(from / step) + i) * step);
	const power = 10 ** Math.max(Math.floor(Math.log10((to - from) / 20)), 0);
	const step = [1, 2, 5, 10, 20, 50, 100].map(factor => factor * power).find(each => ticksOf(each).every(time =>
		pen.measureText(labelOf(time, each)).width + 24 < width * each / (to - from))) || 200 * power;

	for (const time of ticksOf(step)) {
		const text = labelOf(time, step), x = strip.xOf(time), w = pen.measureText(text).width;

		strip.box([time, time, 4, AXIS - 6], `${palette.quiet}60`, undefined, 1);
		if (x + w + 4 > GUTTER + width)
			continue;
		strip.write(text, x + 4, AXIS / 2);
		strip.boxes.push({ x, y: 0, w: w + 4, h: AXIS, kind: 'time', tip: () => [formatInstant(time, step)] });
	}
}

/**
 * Each column of pixels is as tall as the share of its threads' time that was traced.
 * @param {Strip} strip
 * @param {WindowGroup[]} groups
 * @param {number} y
 */
function drawWindows(strip, groups, y) {
	const { from, to, width, pen } = strip, step = (to - from) / width, shares = new Float64Array(Math.max(width, 0));
	const threads = new Set(groups.map(group => group[2])).size;

	for (const [start, length, thread, count, traced] of groups) {
		const span = { start, end: start + length };

		for (let x = Math.max(Math.floor((start - from) / step), 0); x < width && from + x * step <= span.end; x++)
			shares[x] += Math.max(traced, 1) * shareInside(span, from + x * step, from + (x + 1) * step) / step / threads;
		strip.box([start, span.end, y, TRACK - 4], '', {
			kind: 'window',
			tip: () => [formatMany(count, 'window'), `${formatTime(traced)} traced${count > 1 ? `, in ${formatTime(length)}` : ''}`,
				sheet.about.threads[thread]],
			choose: () => state.change(rangeOf(start, span.end)),
		});
	}
	pen.fillStyle = palette.good;
	shares.forEach((share, x) => share && pen.fillRect(GUTTER + x, y + TRACK - 4, 1, -Math.max(Math.min(share, 1) * (TRACK - 4), 1)));
}

/**
 * @param {Strip} strip
 * @param {WindowGroup[]} groups
 * @param {number} y
 */
function drawGaps(strip, groups, y) {
	for (const [start, length, thread, count, , name] of groups)
		strip.box([start, start + length, y, TRACK - 4], palette.bad, {
			kind: 'gap',
			tip: () => [count > 1 ? `${name}, ${formatCount(count)} times` : name, `at ${formatTime(start, 6)}`, sheet.about.threads[thread]],
		}, 1.5);
}

/**
 * @param {Strip} strip
 * @param {Stretch['onCpu']} turns
 * @param {number} y
 */
function drawTurns(strip, turns, y) {
	const { threads, isSampled } = sheet.about, chosen = state.thread();

	for (const { start, end, thread } of turns) {
		const isDimmed = chosen >= 0 && thread !== chosen;
		const box = strip.box([start, end, y, TRACK - 4], isDimmed ? `${palette.quiet}40` : colour(thread + 3), {
			kind: 'turn',
			tip: () => [threads[thread], isSampled ? 'was sampled here' : formatTime(end - start)],
			choose: () => state.change({ thread: thread === chosen ? '' : threads[thread] }),
		});

		strip.label(box, fitted(threads[thread]), isDimmed ? palette.quiet : palette.label);
	}
}

/**
 * @param {Strip} strip
 * @param {Stretch} stretch
 * @param {TimeRange} range
 */
function drawTracks(strip, stretch, range) {
	const cpus = [...new Set(sheet.onCpu.map(turn => turn.cpu))].sort((a, b) => a - b);
	/** @type {[string, (y: number) => void][]} */
	const tracks = cpus.map(cpu =>
		[cpu < 0 ? 'Any' : `CPU ${cpu}`, y => drawTurns(strip, stretch.onCpu.filter(turn => turn.cpu === cpu), y)]);

	for (const areGaps of [false, true]) {
		/** @type {(of: Stretch) => WindowGroup[]} */
		const groupsOf = of => of.windows.filter(group => Boolean(group[5]) === areGaps && [-1, group[2]].includes(state.thread()));
		/* A part that lies inside one window does not know that it is in one. */
		const groups = groupsOf(stretch).length ? groupsOf(stretch) : groupsOf(sheet);

		if (groups.length)
			tracks.push([areGaps ? 'Gaps' : 'Traced', y => (areGaps ? drawGaps : drawWindows)(strip, groups, y)]);
	}
	strip.begin(range, AXIS + tracks.length * TRACK + 2);
	drawAxis(strip);
	tracks.forEach(([title, draw], i) => {
		strip.write(title, MARGIN, AXIS + (i + 0.5) * TRACK - 2);
		strip.box([range.from, range.to, AXIS + i * TRACK, TRACK - 4], palette.wash);
		draw(AXIS + i * TRACK);
	});
}

/**
 * @param {number} callee
 * @returns {[fill: string, ink: string]}
 */
function markedColours(callee) {
	const matches = searchMatches();

	if (callee === state.chosen())
		return [palette.accent, palette.card];
	return matches && !matches.has(callee) ? [palette.wash, palette.quiet] : [functionColour(callee), palette.label];
}

/**
 * Hatches the time between a call's callees, if some of them are left out.
 * @param {Strip} strip
 * @param {Call} call
 */
function drawLeftOut(strip, call) {
	const y = (call.depth + 1) * LEVEL, least = 2 * (strip.to - strip.from) / strip.width;
	const item = {
		kind: 'left out',
		tip: () => ['Short calls are left out here', `${formatWeight(call.leftOut)} in this call of ${sheet.functions[call.callee][0]}`,
			report.isServed ? 'Zoom in to see them' : 'sightline view shows every call'],
	};
	let start = call.start;

	for (const next of [...call.children.filter(child => child.depth === call.depth + 1 && child.end - child.start >= least), { start: call.end, end: 0 }]) {
		if (overlap({ start, end: next.start }, strip.from, strip.to) >= least)
			strip.label(strip.box([start, next.start, y, LEVEL - 1], makeHatching(palette), item), pixels => pixels > 100 ? 'calls left out' : '', palette.ink);
		start = next.end;
	}
}

/**
 * Hatches a thread's turns on a CPU that no outermost call covers.
 * @param {Strip} strip
 * @param {Stretch['onCpu']} turns
 * @param {Call[]} outermost Both are in order.
 */
function drawLeftOutWindows(strip, turns, outermost) {
	let next = 0;

	for (const turn of turns) {
		const start = Math.max(turn.start, strip.from), end = Math.min(turn.end, strip.to);

		while (next < outermost.length && outermost[next].end + 1 < end)
			next++;
		if (start < end && !(next < outermost.length && outermost[next].start <= start + 1))
			strip.box([start, end, 0, LEVEL - 1], makeHatching(palette), { kind: 'left out', tip: () => ['Short calls are left out here'] });
	}
}

/** @param {Call} call */
function callItem(call) {
	const { callee, start, end, weight, isWhole } = call;

	return {
		kind: 'call',
		callee,
		tip: () => [sheet.wholeName(callee), formatWeight(weight) + (isWhole ? '' : ', in the part of the call that is here'),
			`${formatTime(end - start)}, from ${formatInstant(start, Math.max(end - start, 1))}`],
		choose: () => showCall(callee, call),
	};
}

/**
 * @param {Strip} strip
 * @param {Instruction[]} path
 * @param {number} y
 */
function drawPath(strip, path, y) {
	for (const [start, length, , callee, address, text] of path)
		strip.label(strip.box([start, start + length, y, LEVEL - 1], functionColour(callee), {
			kind: 'instruction',
			tip: () => [text, `${sheet.functions[callee][0]}, at ${address}`],
			choose: () => state.change({ ...choiceOf(callee), detail: 'Path' }),
		}), pixels => pixels > 7 * text.length ? text : text.split(/\s/)[0]);
}

/**
 * Of calls that are narrower than a pixel, the first in each; and the chosen function's first.
 * @param {Stretch} stretch
 * @param {TimeRange} range
 * @param {number} thread
 * @param {number} pixel The time of one.
 */
function findCallsToDraw({ calls }, { from, to }, thread, pixel) {
	const takenUntil = new Float64Array(2 * MOST_LEVELS), chosen = state.chosen(); // For each level, twice.
	/** @type {Call[]} */
	const found = [];

	for (let i = 0; i < calls.length; i++) {
		const call = calls[i], level = 2 * call.depth + (call.callee === chosen ? 1 : 0);

		if (call.thread !== thread || call.start >= to || call.end <= from ||
			(call.end - call.start < pixel && call.start < takenUntil[level]))
			continue;
		takenUntil[level] = Math.max(call.start + pixel, call.end);
		found.push(call);
	}
	return found;
}

/**
 * @param {Strip} strip
 * @param {Stretch} stretch
 * @param {TimeRange} range
 * @param {number} thread
 */
function drawCalls(strip, stretch, range, thread) {
	const pixel = (range.to - range.from) / strip.pane.clientWidth, chosen = state.chosen();
	const calls = findCallsToDraw(stretch, range, thread, pixel);
	const levels = calls.reduce((most, call) => Math.max(most, call.depth + 2), 2);
	const path = stretch.path.filter(each => each[2] === thread);

	strip.begin(range, LEVEL * (levels + Number(path.length > 0)));
	if (stretch.outsideCalls > 0)
		drawLeftOutWindows(strip, stretch.onCpu.filter(turn => turn.thread === thread), calls.filter(call => !call.depth));
	for (const call of calls.filter(each => each.end - each.start >= 2 * pixel)) {
		const above = call.parent ? call.parent.depth + 1 : 0;

		if (call.leftOut)
			drawLeftOut(strip, call);
		if (call.depth > above)
			strip.box([call.start, call.end, above * LEVEL, (call.depth - above) * LEVEL - 1], makeHatching(palette),
				{ kind: 'left out', tip: () => ['Its callers are left out here'] });
	}
	/* The chosen function's come last, so that nothing covers them. */
	for (const call of [...calls.filter(each => each.callee !== chosen), ...calls.filter(each => each.callee === chosen)]) {
		if (call.end - call.start < pixel && call.callee !== chosen && !strip.shows(call.depth * LEVEL, LEVEL))
			continue;
		const [fill, ink] = markedColours(call.callee);
		const box = strip.box([call.start, call.end, call.depth * LEVEL, LEVEL - 1], fill, callItem(call), call.callee === chosen ? 1.5 : 0.75);

		strip.label(box, pixels => functionLabel(call.callee, pixels), ink);
	}
	drawPath(strip, path, levels * LEVEL);
	strip.write('Calls', MARGIN, strip.top + LEVEL / 2);
}

/**
 * One column for each place that has samples, with the stack of the heaviest.
 * @param {Stretch} stretch
 * @param {TimeRange} range
 * @param {number} thread
 * @param {number} step The time of a column.
 */
function findSampleColumns({ tree, cells, intervals }, { from, to }, thread, step) {
	const inThread = nodesWithin(tree, new Set([sheet.labelOf(thread)]));
	/** @type {Map<number, {start: number, node: number, weight: number, count: number}>} */
	const columns = new Map();

	for (const { start, first, last } of intervals.filter(each => each.start >= from && each.start <= to)) {
		const place = Math.floor((start - from) / step);

		for (let at = first; at < last; at += 3) {
			if (!inThread[cells[at]])
				continue;
			const column = columns.get(place) || { start: from + place * step, node: 0, weight: 0, count: 0 };

			if (cells[at + 1] > column.weight)
				Object.assign(column, { node: cells[at], weight: cells[at + 1] });
			column.count += cells[at + 2];
			columns.set(place, column);
		}
	}
	return [...columns.values()];
}

/**
 * A sample is a tick, since nothing is known of the time between two. Names stand over ticks that agree.
 * @param {Strip} strip
 * @param {Stretch} stretch
 * @param {TimeRange} range
 * @param {number} thread
 */
function drawSamples(strip, stretch, range, thread) {
	const { tree } = stretch, step = SAMPLE_WIDTH * (range.to - range.from) / (strip.pane.clientWidth - GUTTER - RIGHT);
	const columns = findSampleColumns(stretch, range, thread, step);
	/** @type {{node: number, start: number, end: number}[][]} By level. */
	const runs = [];

	strip.begin(range, LEVEL * columns.reduce((most, { node }) => Math.max(most, tree.depth[node]), 2));
	columns.forEach(({ start, node: top, count }, i) => {
		const next = i + 1 < columns.length ? columns[i + 1].start : range.to;

		for (let node = top; tree.depth[node] > 1; node = tree.parent[node]) {
			const level = tree.depth[node] - 2, callee = tree.callee[node], row = runs[level] = runs[level] || [];

			strip.box([start, start, level * LEVEL, LEVEL - 1], markedColours(callee)[0], {
				kind: 'sample',
				callee,
				tip: () => [sheet.wholeName(callee), `${count > 1 ? `one of ${formatCount(count)} samples` : 'a sample'} near ${formatInstant(start, step)}`],
				choose: () => state.change(choiceOf(callee)),
			}, SAMPLE_WIDTH - 1);
			if (row.length && row[row.length - 1].node === node && row[row.length - 1].end === start)
				row[row.length - 1].end = next;
			else
				row.push({ node, start, end: next });
		}
	});
	runs.forEach((row, level) => row.forEach(({ node, start, end }) => {
		const x = strip.xOf(start) + SAMPLE_WIDTH, text = functionLabel(tree.callee[node], strip.xOf(end) - x);

		strip.pen.fillStyle = `${palette.card}d0`;
		strip.pen.fillRect(x + 1, level * LEVEL + 2, text ? strip.pen.measureText(text).width + 4 : 0, LEVEL - 5);
		strip.write(text, x + 3, (level + 0.5) * LEVEL, palette.ink);
	}));
	strip.write('Samples', MARGIN, strip.top + LEVEL / 2, palette.quiet, GUTTER - MARGIN - 3);
}
