/* The table of functions, and the chosen one's source and assembly. */
'use strict';

const MAX_ROWS = 1000;

/** @type {{title: string, isText?: boolean, key: (row: FunctionRow) => string | number}[]} */
const ALL_COLUMNS = [
	{ title: 'Function', isText: true, key: row => row[0].toLowerCase() },
	{ title: 'Image', isText: true, key: row => report.images[row[1]] },
	{ title: 'Self', key: row => row[2] },
	{ title: 'Total', key: row => row[3] },
	{ title: 'Calls', key: row => row[4] },
];
const COLUMNS = report.countsCalls ? ALL_COLUMNS : ALL_COLUMNS.slice(0, -1);

class ListingView {
	constructor() {
		/** @type {Listing} */
		this.listing = { source: [], assembly: [] };
		byId('show-source').onclick = () => this.draw(true);
		byId('show-assembly').onclick = () => this.draw(false);
	}

	/** @param {number} index */
	open(index) {
		this.listing = report.listings[index] || { source: [], assembly: [] };
		byId('listing-name').textContent = report.functions[index][0];
		enable('show-source', this.listing.source.length > 0);
		enable('show-assembly', this.listing.assembly.length > 0);
		this.draw(this.listing.source.length > 0);
	}

	/**
	 * @param {ListingRow} row
	 * @param {number} most The greatest count in the listing.
	 */
	static addRow([count, place, text, aside], most) {
		const row = add(byId('listing'), 'tr', count === -1 ? 'caption' : count === 0 ? 'cold' : '');

		add(row, 'td', 'number', count > 0 ? formatCount(count) : '');
		add(row, 'td', 'number', place);
		add(add(row, 'td', '', text), 'span', 'aside', aside && `  ${aside}`);
		if (count > 0)
			row.style.background = `rgb(var(--heat) / ${0.03 + 0.25 * count / most})`;
		return row;
	}

	/** @param {boolean} asSource */
	draw(asSource) {
		const rows = asSource ? this.listing.source : this.listing.assembly;
		const most = rows.reduce((greatest, row) => Math.max(greatest, row[0]), 0);
		const table = byId('listing'), pane = /** @type {HTMLElement} */ (table.parentElement);

		byId('show-source').setAttribute('aria-pressed', String(asSource));
		byId('show-assembly').setAttribute('aria-pressed', String(!asSource));
		table.replaceChildren();
		const drawn = rows.map(row => ListingView.addRow(row, most));
		const hottest = drawn[rows.findIndex(row => row[0] === most)];

		if (!rows.length)
			add(add(table, 'tr'), 'td', 'empty', 'This page has no listing of it; try sightline annotate.');
		pane.scrollTop = hottest ? hottest.offsetTop - pane.clientHeight / 3 : 0;
	}
}

class FunctionTable {
	constructor() {
		this.element = /** @type {HTMLTableElement} */ (byId('functions'));
		this.listing = new ListingView();
		this.all = [...report.functions.keys()].filter(index => report.functions[index][1] >= 0);
		/** @type {Set<number> | null} */
		this.matches = null;
		this.chosen = -1;
		this.column = -1;
		this.direction = 1;

		COLUMNS.forEach(({ title, isText }, column) => {
			const heading = add(this.element.rows[0], 'th', isText ? '' : 'number');

			add(heading, 'button', '', title).onclick = () => this.sort(column);
		});
		this.sort(2);
		if (this.all.length)
			this.choose(this.all[0]);
	}

	/** @param {number} column */
	sort(column) {
		const { key, isText } = COLUMNS[column];

		this.direction = column === this.column ? -this.direction : isText ? 1 : -1;
		this.column = column;
		this.all.sort((left, right) => {
			const a = key(report.functions[left]), b = key(report.functions[right]);

			return this.direction * (Number(a > b) - Number(a < b));
		});
		const headings = [...this.element.rows[0].cells];

		headings.forEach(heading => heading.removeAttribute('aria-sort'));
		headings[column].setAttribute('aria-sort', this.direction > 0 ? 'ascending' : 'descending');
		this.draw();
	}

	/** @param {number} index */
	choose(index) {
		if (report.functions[index][1] < 0)
			return;
		this.chosen = index;
		this.listing.open(index);
		for (const row of this.element.tBodies[0].rows)
			row.classList.toggle('chosen', row.dataset.index === String(index));
	}

	/** @param {Set<number> | null} matches */
	filter(matches) {
		this.matches = matches;
		this.draw();
	}

	/** @param {number} index */
	addRow(index) {
		const [name, image, self, total, calls] = report.functions[index];
		const row = add(this.element.tBodies[0], 'tr', index === this.chosen ? 'chosen' : '');
		const first = add(row, 'td');

		add(first, 'span', 'swatch').style.background = functionColour(index);
		first.append(name);
		first.title = name;
		add(row, 'td', 'quiet', report.images[image]);
		for (const count of [self, total]) {
			const cell = add(row, 'td', 'number share', formatShare(count));

			cell.style.setProperty('--share', formatShare(count));
			cell.title = `${formatCount(count)} ${report.unit}`;
		}
		if (report.countsCalls)
			add(row, 'td', 'number', formatCount(calls));
		row.dataset.index = String(index);
		row.tabIndex = 0;
		row.onclick = () => this.choose(index);
		row.onkeyup = event => event.key === 'Enter' && this.choose(index);
	}

	draw() {
		const wanted = this.all.filter(index => !this.matches || this.matches.has(index));
		const shown = wanted.slice(0, MAX_ROWS);

		this.element.tBodies[0].replaceChildren();
		shown.forEach(index => this.addRow(index));
		byId('function-count').textContent = shown.length === this.all.length ?
			formatCount(shown.length) :
			`${formatCount(shown.length)} of ${formatCount(this.all.length)}`;
	}
}
