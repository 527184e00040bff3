/* The tables on the left: functions, the call tree either way up, and what else the capture has. */
'use strict';

const SHORT_NAME = 40; // Characters. With longer names, the table takes the whole width.
const TREES = ['Call tree', 'Inverted'];

const findFunctions = remembered(/** @type {(of: Sheet, text: string) => Set<number>} */ (of, text) =>
	new Set([...of.functions.keys()].filter(index => !isLabel(index) &&
		(of.functions[index][0].toLowerCase().includes(text) || of.wholeName(index).toLowerCase().includes(text)))));

/** The functions that the search finds, if there is one. */
function searchMatches() {
	const text = state.now.search.trim().toLowerCase();

	return text ? findFunctions(sheet, text) : undefined;
}

function whyEmpty() {
	return searchMatches() ? `No function here has “${state.now.search.trim()}” in its name.` :
		'Nothing was recorded in this thread and time.';
}

function countTitle() {
	return sheet.about.isSampled ? 'Samples' : 'Calls';
}

/**
 * @template Row
 * @typedef {Column & {key: (row: Row) => string | number, fill: (cell: HTMLElement, row: Row, line: HTMLElement) => void}} Field
 */

/**
 * @param {Scope} scope
 * @returns {Field<number>[]}
 */
function functionFields({ functions, before, stacks }) {
	/** @type {(title: string, weights: Float64Array) => Field<number>} */
	const share = (title, weights) =>
		({ title, kind: 'share', key: index => weights[index], fill: (cell, index) => fillShare(cell, weights[index], stacks.sum) });
	/** @type {(title: string, now: Float64Array, then: Float64Array) => Field<number>} */
	const change = (title, now, then) => ({
		title, kind: `count ${now === functions.total ? 'spare' : ''}`, meaning: 'Against the baseline',
		key: index => Math.abs(now[index] - then[index]), fill: (cell, index) => fillChange(cell, now[index] - then[index]),
	});
	/** @type {(index: number) => boolean} */
	const isCounted = index => sheet.about.isSampled || !inlinedMark(index);
	/** @type {Field<number>[]} */
	const [name, image, count] = [
		{ title: 'Function', kind: 'name', key: index => sheet.functions[index][0].toLowerCase(), fill: (cell, index, row) => fillName(row, cell, index) },
		{ title: 'Image', kind: 'image quiet spare', key: imageOf, fill: (cell, index) => cell.append(imageOf(index)) },
		{ title: countTitle(), kind: 'count spare', key: index => functions.count[index],
			fill: (cell, index) => cell.append(isCounted(index) ? formatCount(functions.count[index]) : '') },
	];

	return before ?
		[name, share('Self', functions.self), change('Δ self', functions.self, before.functions.self),
			share('Total', functions.total), change('Δ total', functions.total, before.functions.total)] :
		[name, image, share('Self', functions.self), share('Total', functions.total), count];
}

/**
 * @param {Table} table
 * @returns {Field<Table['rows'][0]>[]}
 */
function tableFields(table) {
	/** @type {Object<string, (value: number) => string>} */
	const formats = {
		share: value => formatShare(value, 1), percent: value => formatShare(value, 100),
		ratio: value => value.toFixed(value < 1 ? 3 : 2), count: formatCount,
	};

	return table.columns.map(([title, form, meaning], at) => ({
		title, meaning,
		kind: form === 'function' || form === 'text' ? 'name wide' : 'figure',
		width: form === 'function' || form === 'text' ? 0 : Math.max(30 + 7 * title.length, 22 + 8 * String(form === 'word' && table.rows.length ? table.rows[0][at] : '100.0%').length),
		key: row => form in formats ? Number(row[at]) : String(row[at]).toLowerCase(),
		fill: (cell, row, line) => {
			const value = row[at], index = form === 'function' ? sheet.byName.get(String(value)) : undefined;

			if (index !== undefined)
				fillName(line, cell, index);
			else if (value !== null)
				cell.append(cell.title = form in formats ? formats[form](Number(value)) : String(value));
			if (form === 'share' || form === 'percent')
				cell.style.setProperty('--share', cell.textContent || '0%');
		},
	}));
}

/**
 * Rows that sort by any field. An address names the field, after a minus if its order is reversed.
 * @template Row
 * @param {Row[]} rows
 * @param {Field<Row>[]} fields
 * @param {string} usual The title of the field that they are sorted by at first, if any.
 * @param {(row: Row) => number} functionOf
 * @returns {Rows & {find: (index: number) => number}}
 */
function sortedRows(rows, fields, usual, functionOf) {
	const wanted = state.now.sort.replace(/^-/, '');
	const by = fields.find(field => field.title === wanted) || fields.find(field => field.title === usual);
	const isReversed = state.now.sort.startsWith('-'), matches = searchMatches();
	const keyed = rows.filter(row => !matches || matches.has(functionOf(row))).map(row => ({ row, key: by ? by.key(row) : 0 }));
	const direction = (keyed.length && typeof keyed[0].key === 'string') !== isReversed ? 1 : -1;

	keyed.sort((a, b) => a.key < b.key ? -direction : a.key > b.key ? direction : 0);
	return {
		columns: fields.map(field => ({
			...field,
			order: field !== by ? '' : direction > 0 ? 'ascending' : 'descending',
			sort: () => state.change({ sort: (field === by && !isReversed ? '-' : '') + field.title }),
		})),
		count: keyed.length,
		empty: whyEmpty(),
		fill: (line, cells, at) => fields.forEach((field, i) => field.fill(cells[i], keyed[at].row, line)),
		choose: at => state.change(choiceOf(functionOf(keyed[at].row))),
		find: index => keyed.findIndex(each => functionOf(each.row) === index),
	};
}

/** @param {Scope} scope */
function functionRows(scope) {
	const { functions, before } = scope;
	const ran = [...sheet.functions.keys()].filter(index => (!isLabel(index) || index === sheet.leftOutLabel) &&
		(functions.total[index] || (before && before.functions.total[index])));

	return sortedRows(ran, functionFields(scope), before ? 'Δ self' : 'Self', index => index);
}

/** @param {Table} table */
function tableRows(table) {
	const at = table.columns.findIndex(column => column[1] === 'function');
	const rows = sortedRows(table.rows, tableFields(table), 'Self', row => sheet.byName.get(String(row[at])) || LABEL_ALL);

	return table.rows.length ? rows : { ...rows, empty: table.empty || '' };
}

/** A call tree whose rows fold. */
class Outline {
	/**
	 * @param {Scope} scope
	 * @param {Branch} root
	 * @param {() => void} onFold
	 */
	constructor(scope, root, onFold) {
		this.scope = scope;
		this.root = root;
		this.onFold = onFold;
		this.open = new Set([root]);
		/** @type {Branch[]} */
		this.shown = [];
		const matches = searchMatches();

		this.within = matches && scope.stacks.within(matches);
		for (let branch = root.children()[0]; branch && !root.isInverted && branch.total > root.total / 2; branch = branch.children()[0])
			this.open.add(branch);
		this.list();
	}

	/** @param {Branch} branch */
	isWanted({ nodes, isInverted }) {
		const { within } = this;

		return !within || nodes.some(node => isInverted ? within.inside[node] : within.total[node]);
	}

	list() {
		/** @type {(branch: Branch) => void} */
		const visit = branch => (this.open.has(branch) ? branch.children() : []).forEach(child => {
			if (this.isWanted(child)) {
				this.shown.push(child);
				visit(child);
			}
		});

		this.shown = [];
		visit(this.root);
	}

	/**
	 * The heaviest place of a function: the flame graph's focus, if that is one.
	 * @param {number} index
	 */
	placeOf(index) {
		const focus = this.root.follow(Boolean(state.now.flame) === this.root.isInverted ? state.now.zoom : '');
		const { tree, total } = this.scope.stacks, path = [];
		let best = 0;

		if (focus.callee === index || this.root.isInverted)
			return focus.callee === index ? focus : this.root.follow(String(index));
		for (let node = 1; node < tree.size; node++)
			if (tree.callee[node] === index && total[node] > (best && total[best]))
				best = node;
		for (let node = best; tree.depth[node] > 1; node = tree.parent[node])
			path.unshift(tree.callee[node]);
		return this.root.follow(path.join('.'));
	}

	/**
	 * Opens the way to a function, and gives its row.
	 * @param {number} index
	 * @param {number} cursor The row that is kept if it has that function.
	 */
	find(index, cursor) {
		if (this.shown[cursor] && this.shown[cursor].callee === index)
			return cursor;
		const place = this.placeOf(index);

		for (let branch = place.parent; branch; branch = branch.parent)
			this.open.add(branch);
		this.list();
		return this.shown.indexOf(place);
	}

	/** @returns {Rows} */
	rows() {
		const { sum } = this.scope.stacks, isCompared = Boolean(this.scope.before);
		const hasCount = isCompared || !this.root.isInverted;

		return {
			columns: [{ title: 'Total', kind: 'share' }, { title: 'Self', kind: 'share spare' },
				{ title: isCompared ? 'Δ total' : hasCount ? countTitle() : '', kind: hasCount ? 'count spare' : 'none' },
				{ title: this.root.isInverted ? 'Function, and then its callers' : 'Function', kind: 'name nested' }],
			count: this.shown.length,
			empty: whyEmpty(),
			fill: (row, [total, self, count, name], at) => {
				const branch = this.shown[at], isLeaf = !branch.children().length, isOpen = this.open.has(branch);

				fillShare(total, branch.total, sum);
				fillShare(self, branch.self, sum);
				if (isCompared)
					fillChange(count, branch.total - totalBefore(branch));
				else
					count.append(branch.count ? formatCount(branch.count) : '');
				add(name, 'span', 'twist', isLeaf ? '' : isOpen ? '▾' : '▸').style.marginLeft = `${10 * (branch.depth - 1)}px`;
				fillName(row, name, branch.callee);
				row.setAttribute('aria-level', String(branch.depth));
				if (!isLeaf)
					row.setAttribute('aria-expanded', String(isOpen));
			},
			choose: at => state.change(choiceOf(this.shown[at].callee)),
			fold: (at, open = !this.open.has(this.shown[at])) => {
				this.open[open ? 'add' : 'delete'](this.shown[at]);
				this.list();
				this.onFold();
			},
		};
	}
}

class Tables {
	constructor() {
		this.grid = new Grid('table');
		/** @type {(scope: Scope, name: string) => Outline | ReturnType<typeof functionRows>} */
		const make = (scope, name) => {
			const table = sheet.tables[name];

			this.grid.element.scrollTop = this.grid.cursor = 0;
			if (!TREES.includes(name))
				return table ? tableRows(table) : functionRows(scope);
			/** @type {Outline} */
			const outline = new Outline(scope, scope.roots[TREES.indexOf(name)], () => this.grid.show(outline.rows()));

			return outline;
		};

		this.make = remembered(make);
		this.findChosen = remembered(/** @type {(content: ReturnType<typeof make>, chosen: number) => {at: number}} */
			(content, chosen) => ({ at: chosen < 0 ? -1 : content.find(chosen, this.grid.cursor) }));
		/** @type {{at: number} | undefined} */
		this.revealed = undefined;
	}

	/** @param {Scope} scope */
	draw(scope) {
		const { tables } = sheet, names = ['Functions', ...TREES, ...Object.keys(tables)];
		const name = names.includes(state.now.table) ? state.now.table : names[0];
		const content = this.make(scope, name, searchMatches(), state.now.sort);
		const found = this.findChosen(content, state.chosen(), state.now.zoom);
		const rows = content instanceof Outline ? content.rows() : content;

		byId('code').classList.toggle('stacked', name in tables ||
			sheet.functions.slice(0, 20).some(([title, image]) => image >= 0 && title.length > SHORT_NAME));
		drawTabs(byId('table-tabs'), names, name, table => state.change({ table, sort: '' }));
		byId('table-note').textContent = name in tables ?
			`${tables[name].note}${scope.isWhole ? '' : ' It is for the whole capture.'}` :
			name === names[0] ? formatMany(rows.count, 'function') : '';
		this.grid.show(rows, found === this.revealed ? -1 : found.at);
		this.revealed = found;
	}
}
