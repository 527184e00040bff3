/* The choices at the top, and what ties the page's parts together: any change draws them all. */
'use strict';

/**
 * @param {string} id
 * @param {string[]} names
 */
function fillChooser(id, names) {
	byId(id).replaceChildren(...names.map(name => new Option(name)));
	byId(id).hidden = names.length < (id === 'thread' ? 3 : 2);
}

/** @param {string} id */
const chooser = id => /** @type {HTMLSelectElement} */ (byId(id));

/**
 * A choice that is in force, as a button that undoes it.
 * @param {string} id
 * @param {string} text
 */
function drawChip(id, text) {
	byId(id).hidden = !text;
	byId(id).textContent = text;
}

/* Sheets start at different times, and number their functions differently. */
function chooseWeight() {
	const number = chooser('weight').selectedIndex, { from, to } = state.now;
	const shift = sheet.time.origin - report.sheet(number).time.origin;

	state.change({
		weight: number ? report.weights[number] : '', zoom: '',
		...to && { from: Math.max(from + shift, 0), to: Math.max(to + shift, 1) },
	});
}

class Page {
	constructor() {
		/** @type {Question<Stretch>} */
		this.question = new Question(() => this.draw());
		this.problem = '';
		this.makeScope = remembered(/** @type {(thread: number, from: number, to: number, decoded: Stretch | undefined) => Scope} */
			(thread, from, to, decoded) => new Scope(thread, from, to, decoded));
		this.drawSheet = remembered(() => {
			drawSummary();
			drawBaseline();
			drawLosses();
			fillChooser('thread', ['All threads', ...sheet.about.threads]);
		});
		const scope = this.findScope();

		this.timeline = new TimelineView(scope);
		this.flame = new FlameGraph(scope);
		this.tables = new Tables();
		this.details = new Details();

		fillChooser('weight', report.weights);
		byId('weight').onchange = chooseWeight;
		byId('thread').onchange = () => state.change({ thread: sheet.about.threads[chooser('thread').selectedIndex - 1] || '' });
		byId('search').oninput = () => state.change({ search: chooser('search').value }, 'typing');
		byId('range').onclick = () => state.change({ from: 0, to: 0 });
		byId('chosen').onclick = () => state.change({ function: '' });
	}

	findScope() {
		const { from, to, weight } = state.now;

		sheet = report.sheet(Math.max(report.weights.indexOf(weight), 0));
		const { value, problem } = report.isServed && to && isShortRange(sheet, from, to) ?
			this.question.ask({ sheet: sheet.number, from, until: to }, lines => new Stretch(readLines(lines))) :
			{ value: undefined, problem: '' };

		this.problem = problem || '';
		return this.makeScope(state.thread(), from, to, value, sheet);
	}

	/** @param {Scope} scope */
	drawChoices(scope) {
		const { from, to, search } = state.now, { sum } = scope.stacks, chosen = state.chosen();

		chooser('weight').selectedIndex = sheet.number;
		chooser('thread').selectedIndex = state.thread() + 1;
		if (chooser('search').value !== search)
			chooser('search').value = search;
		drawChip('range', to ? formatRange(from, to) : '');
		drawChip('chosen', chosen < 0 ? '' : shorten(sheet.functions[chosen][0], 32));
		byId('scope').textContent = [
			`${formatWeight(sum)} ${scope.note}`.trim(),
			report.baselineOf(sheet) && !scope.before ? 'only whole captures are compared' : '',
			this.problem,
		].filter(Boolean).join('; ');
	}

	draw() {
		const scope = this.findScope();

		hideTip();
		this.drawSheet(sheet);
		this.drawChoices(scope);
		for (const view of [this.timeline, this.flame, this.tables, this.details])
			view.draw(scope);
		document.body.setAttribute('aria-busy', String(this.question.isOpen || this.details.question.isOpen));
	}
}

const page = new Page();

function main() {
	const system = matchMedia('(prefers-color-scheme: dark)');
	/** @param {boolean} [dark] Without it, the other theme. */
	const setTheme = dark => {
		document.documentElement.classList.toggle('dark', dark);
		palette = readPalette();
		page.draw();
	};

	drawTopology();
	setTheme(system.matches);
	system.onchange = () => setTheme(system.matches);
	byId('theme').onclick = () => setTheme();
	state.onChange = window.onresize = () => page.draw();
	document.onkeydown = event => dispatchKey(event, event.target === byId('search') ? {} : { '/': () => byId('search').focus() });
}

main();
