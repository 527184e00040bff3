/* The summary and the loss account, and what ties the page's parts together. */
'use strict';

function drawSummary() {
	/** @type {Object<string, (value: number) => string>} */
	const formats = {
		time: formatTime,
		bytes: value => formatScaled(value, ['bytes', 'kB', 'MB', 'GB']),
	};

	document.title = `${report.title} · Sightline`;
	byId('title').textContent = report.title;
	byId('source').textContent = report.source;
	byId('statement').className = report.verdict;
	add(byId('statement'), 'strong', '', `The capture is ${report.statement.replace(/:.*/, '')}`);
	byId('statement').append(`${report.statement.replace(/^[^:]*/, '')}.`);
	for (const [label, value, form, note] of report.facts) {
		const tile = add(byId('facts'), 'div');
		const verdict = form !== 'loss' ? '' : value ? 'bad' : 'good';

		add(tile, 'dt', '', label);
		add(tile, 'dd', `value ${verdict}`, (formats[form] || formatCount)(value));
		add(tile, 'dd', 'quiet', note);
	}
}

function drawLosses() {
	const [tone, words] = {
		whole: ['good', 'Nothing is missing'],
		partial: ['partial', 'This is only part of the run'],
		loss: ['bad', 'More ran than is counted here'],
	}[report.verdict];

	add(byId('verdict'), 'span', tone, words);
	for (const [label, count, meaning] of report.losses) {
		const row = add(byId('losses'), 'tr');

		add(row, 'td', '', label);
		add(row, 'td', count ? 'number bad' : 'number', formatCount(count));
		add(row, 'td', 'quiet', meaning);
	}
	report.notes.forEach(note => add(byId('notes'), 'li', '', note));
}

function drawLegend() {
	byId('legend').replaceChildren();
	report.images.slice(0, 5).forEach((name, image) => {
		const entry = add(byId('legend'), 'li');

		add(entry, 'span', 'swatch').style.background = colour(image);
		entry.append(name);
	});
}

/** @param {string} text */
function findFunctions(text) {
	const wanted = text.trim().toLowerCase();
	const found = [...report.functions.keys()].filter(index =>
		report.functions[index][1] >= 0 &&
		[report.functions[index][0], wholeName(index)].some(name => name.toLowerCase().includes(wanted)));

	return wanted ? new Set(found) : null;
}

function main() {
	const system = matchMedia('(prefers-color-scheme: dark)');
	const search = /** @type {HTMLInputElement} */ (byId('search'));
	const table = new FunctionTable(), timeline = new TimelineView();
	const flame = new FlameGraph(index => table.choose(index));
	const drawCharts = () => [flame, timeline].forEach(chart => chart.draw());
	/** @param {boolean} [dark] Without it, the other theme. */
	const setTheme = dark => {
		document.documentElement.classList.toggle('dark', dark);
		palette.saturation = Number(themeValue('--saturation'));
		palette.lightness = Number(themeValue('--lightness'));
		drawLegend();
		drawCharts();
		table.draw();
	};

	drawSummary();
	drawLosses();
	drawTopology();
	setTheme(system.matches);
	system.onchange = () => setTheme(system.matches);
	byId('theme').onclick = () => setTheme();
	window.onresize = drawCharts;
	search.oninput = () => {
		const matches = findFunctions(search.value);

		flame.highlight(matches);
		table.filter(matches);
	};
}

main();
