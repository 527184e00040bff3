/* The table of functions, and the chosen one's source and assembly. */
'use strict';

const MAX_ROWS = 1000;
const SHORT_NAME = 32; // Characters. With longer names, the table takes the whole width.

/** @type {{title: string, isText?: boolean, key: (row: FunctionRow) => string | number}[]} */
const ALL_COLUMNS = [
	{ title: 'Function', isText: true, key: row => row[0].toLowerCase() },
	{ title: 'Image', isText: true, key: row => report.images[row[1]] },
	{ title: 'Self', key: row => row[2] },
	{ title: 'Total', key: row => row[3] },
	{ title: 'Calls', key: row => row[4] },
];
const COLUMNS = report.countsCalls ? ALL_COLUMNS : ALL_COLUMNS.slice(0, -1);

/**
 * An inlined function has no listing of its own. This is the real one in which it ran the most.
 * @param {number} index
 */
function hostOf(index) {
	/** @type {number[]} */
	const hosts = [];
	let host = index, most = 0;

	for (const [depth, callee, total] of report.tree) {
		hosts[depth] = inlinedMark(callee) ? hosts[depth - 1] : callee;
		if (callee === index && total > most)
			[host, most] = [hosts[depth], total];
	}
	return host;
}

class ListingView {
	constructor() {
		/** @type {Listing} */
		this.listing = { source: [], assembly: [] };
		byId('show-source').onclick = () => this.draw(true);
		byId('show-assembly').onclick = () => this.draw(false);
	}

	/** @param {number} index */
	open(index) {
		const host = hostOf(index);

		this.listing = report.listings[host] || { source: [], assembly: [] };
		byId('listing-name').textContent = report.functions[index][0] +
			(host === index ? '' : `, inlined in ${report.functions[host][0]}`);
		byId('listing-name').title = wholeName(index);
		enable('show-source', this.listing.source.length > 0);
		enable('show-assembly', this.listing.assembly.length > 0);
		this.draw(this.listing.source.length > 0);
	}

	/**
	 * @param {ListingRow} row
	 * @param {number} most The greatest count in the listing.
	 * @param {boolean} withSelf
	 */
	static addRow([count, place, text, aside, self], most, withSelf) {
		const row = add(byId('listing'), 'tr', count === -1 ? 'caption' : count === 0 ? 'cold' : '');

		add(row, 'td', 'number', count > 0 ? formatCount(count) : '');
		if (withSelf)
			add(row, 'td', 'number', self > 0 ? formatCount(self) : '');
		add(row, 'td', 'number quiet', place);
		add(add(row, 'td', '', text), 'span', 'aside', aside && `  ${aside}`);
		if (count > 0)
			row.style.background = `rgb(var(--heat) / ${0.03 + 0.25 * count / most})`;
		return row;
	}

	/** @param {boolean} asSource */
	draw(asSource) {
		const rows = asSource ? this.listing.source : this.listing.assembly;
		const most = rows.reduce((greatest, row) => Math.max(greatest, row[0]), 0);
		const withSelf = rows.some(row => row[0] > row[4]);
		const table = byId('listing'), pane = /** @type {HTMLElement} */ (table.parentElement);

		byId('show-source').setAttribute('aria-pressed', String(asSource));
		byId('show-assembly').setAttribute('aria-pressed', String(!asSource));
		table.replaceChildren();
		if (withSelf) {
			const headings = add(table, 'tr');

			['Total', 'Self', 'Line', ''].forEach(title => add(headings, 'th', 'number quiet', title));
		}
		const drawn = rows.map(row => ListingView.addRow(row, most, withSelf));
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
		byId('code').classList.toggle('stacked',
			this.all.slice(0, 20).some(index => report.functions[index][0].length > SHORT_NAME));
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
		const first = add(row, 'td'), mark = inlinedMark(index);

		add(first, 'span', 'swatch').style.background = functionColour(index);
		first.append(name);
		add(first, 'span', 'quiet', mark);
		first.title = wholeName(index);
		add(row, 'td', 'quiet', report.images[image]);
		for (const count of [self, total]) {
			const cell = add(row, 'td', 'number share', formatShare(count));

			cell.style.setProperty('--share', formatShare(count));
			cell.title = `${formatCount(count)} ${report.unit}`;
		}
		if (report.countsCalls)
			add(row, 'td', 'number', mark ? '' : formatCount(calls));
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
