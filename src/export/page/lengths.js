/* How long the chosen function's calls were, and the way to each. */
'use strict';

/**
 * The least weight in a bin, as analysis/queries/examples.c fills them.
 * @param {number} bin
 */
function binStart(bin) {
	return bin < 4 ? bin : (4 + bin % 4) * 2 ** (Math.floor(bin / 4) - 1);
}

/** @param {Lengths} lengths */
function drawHistogram({ firstBin, bins, slowest }) {
	const tallest = Math.max(...bins), chart = byId('histogram');

	chart.replaceChildren();
	bins.forEach((count, i) => {
		const bar = add(chart, 'span');

		bar.style.setProperty('--share', count ? `${Math.max(100 * count / tallest, 8)}%` : '0%');
		bar.title = `${formatMany(count, 'call')} of ${formatCount(binStart(firstBin + i))} to ${formatWeight(binStart(firstBin + i + 1) - 1)}`;
	});
	byId('least').textContent = formatCount(binStart(firstBin));
	byId('most').textContent = formatCount(slowest.weight);
}

/** @param {number} index */
function whyNoLengths(index) {
	if (sheet.about.isSampled)
		return 'Its samples are marked. They do not show how long its calls were.';
	return inlinedMark(index) ? 'It was inlined, so it has no calls.' : 'None of its calls was seen from start to end.';
}

/**
 * @param {number} index
 * @returns {number} How many of its calls the page holds in the chosen thread.
 */
function offerNeighbours(index) {
	const { from, to } = state.now, thread = state.thread();
	/** @type {{previous?: Call, next?: Call}} */
	const neighbours = { previous: undefined, next: undefined }, { calls } = sheet;
	let count = 0;

	for (let i = 0; i < calls.length; i++) {
		const call = calls[i];

		if (call.callee !== index || (thread >= 0 && call.thread !== thread))
			continue;
		count++;
		if (call.start < from && (!neighbours.previous || call.start > neighbours.previous.start))
			neighbours.previous = call;
		if ((!to || call.start > from) && (!neighbours.next || call.start < neighbours.next.start))
			neighbours.next = call;
	}
	for (const [id, call] of Object.entries(neighbours)) {
		enable(id, Boolean(call));
		byId(id).onclick = () => call && showCall(index, call);
	}
	return count;
}

function drawLengths() {
	const index = state.chosen(), lengths = sheet.lengths.get(index);

	byId('lengths').hidden = !lengths;
	byId('lengths-name').textContent = index < 0 ? '' : sheet.functions[index][0];
	if (!lengths) {
		byId('lengths-note').textContent = index >= 0 ? whyNoLengths(index) :
			`Choose a function to mark its ${countTitle().toLowerCase()} here.`;
		return;
	}
	const count = lengths.bins.reduce((sum, each) => sum + each), held = offerNeighbours(index);

	drawHistogram(lengths);
	byId('lengths-note').textContent = `${formatMany(count, 'whole call')} in the capture, by ${report.weights[sheet.number]}` +
		(held < count && state.thread() < 0 ? `; the page holds ${formatCount(held)}` : '');
	for (const [id, title] of /** @type {['typical' | 'slowest', string][]} */ ([['typical', 'Typical'], ['slowest', 'Slowest']])) {
		byId(id).textContent = `${title}: ${formatCount(lengths[id].weight)}`;
		byId(id).onclick = () => showCall(index, lengths[id]);
	}
}
