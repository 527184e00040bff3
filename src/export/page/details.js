/* The pane on the right: a function's source, assembly, callers and callees, and the instructions that ran. */
'use strict';

const NO_SOURCE = 'There is no source: the code has no debug information (build with -g), or its file was not found (see --source-dir).';

/**
 * An inlined function has no listing of its own. This is the real one in which it ran the most.
 * @param {Stacks} stacks
 * @param {number} index
 */
function hostOf({ tree, total }, index) {
	let best = 0;

	for (let node = 1; inlinedMark(index) && node < tree.size; node++)
		if (tree.callee[node] === index && total[node] > (best && total[best]))
			best = node;
	while (inlinedMark(tree.callee[best]))
		best = tree.parent[best];
	return best ? tree.callee[best] : index;
}

/** @type {(empty: string) => Rows} */
const noRows = empty => ({ columns: [], count: 0, fill: () => {}, empty });

/**
 * Shares are of the function's own weight.
 * @param {Listing} listing
 * @param {boolean} asSource
 * @returns {Rows & {start: number}}
 */
function listingRows(listing, asSource) {
	const rows = asSource ? listing.source : listing.assembly;
	const whole = listing.assembly.reduce((sum, row) => sum + Math.max(row[0], 0), 0);
	const most = rows.reduce((greatest, row) => Math.max(greatest, row[0]), 0);
	const withSelf = rows.some(row => row[0] > row[4]);

	return {
		columns: [{ title: 'Share', kind: 'part', meaning: 'Of this function, without what it calls' },
			{ title: withSelf ? 'Total' : 'Weight', kind: 'count spare', meaning: sheet.about.unit },
			{ title: 'Self', kind: withSelf ? 'count spare' : 'none', meaning: 'Without what was inlined into the line' },
			{ title: asSource ? 'Line' : 'Address', kind: `${asSource ? 'line' : 'address'} quiet` },
			{ title: asSource ? 'Source' : 'Instruction', kind: 'text' }],
		count: rows.length,
		isCode: true,
		empty: NO_SOURCE,
		start: rows.findIndex(row => row[0] === most),
		fill: (row, cells, at) => {
			const [count, place, text, aside, self] = rows[at];

			[count > 0 ? formatShare(count, whole) : '', count > 0 ? formatCount(count) : '', self > 0 ? formatCount(self) : '',
				place, text].forEach((each, i) => cells[i].append(each));
			add(cells[4], 'span', 'quiet', aside && `  ${aside}`);
			row.classList.add(count === -1 ? 'caption' : count === 0 ? 'cold' : 'ran');
			if (count > 0)
				row.style.background = `rgb(var(--heat) / ${0.03 + 0.25 * count / most})`;
		},
	};
}

/**
 * @param {Scope} scope
 * @param {number} index
 * @param {boolean} areCallers
 * @returns {Rows}
 */
function relativeRows({ stacks, functions }, index, areCallers) {
	const { total, count } = areCallers ? stacks.callersOf(index) : stacks.calleesOf(index);
	const found = [...total.keys()].filter(each => total[each]).sort((a, b) => total[b] - total[a]);

	return {
		columns: [{ title: areCallers ? 'Caller' : 'Callee', kind: 'name' },
			{ title: 'Of it', kind: 'share', meaning: `Of the total of ${sheet.functions[index][0]}` },
			{ title: 'Of all', kind: 'share' }, { title: 'Calls', kind: sheet.about.isSampled ? 'none' : 'count spare' }],
		count: found.length,
		empty: functions.total[index] ? 'It calls nothing here.' : 'It did not run in this thread and time.',
		fill: (row, cells, at) => {
			fillName(row, cells[0], found[at]);
			fillShare(cells[1], total[found[at]], functions.total[index]);
			fillShare(cells[2], total[found[at]], stacks.sum);
			cells[3].append(count[found[at]] ? formatCount(count[found[at]]) : '');
		},
		choose: at => state.change(choiceOf(found[at])),
	};
}

/**
 * @param {Scope} scope
 * @returns {Rows}
 */
function pathRows({ stretch }) {
	const path = stretch.path.filter(each => state.thread() < 0 || each[2] === state.thread());

	return {
		columns: [{ title: 'Function', kind: 'owner' }, { title: 'Address', kind: 'address quiet' }, { title: 'Instruction', kind: 'text' }],
		count: path.length,
		isCode: true,
		empty: 'Zoom in to a few thousand instructions, and each is listed here in the order in which it ran.',
		fill: (row, cells, at) => {
			fillName(row, cells[0], path[at][3]);
			cells[1].append(path[at][4]);
			cells[2].append(path[at][5]);
		},
		choose: at => state.change(choiceOf(path[at][3])),
	};
}

class Details {
	constructor() {
		this.grid = new Grid('detail');
		/** @type {Question<Listing | undefined>} */
		this.question = new Question(() => state.onChange());
		this.hostOf = remembered(hostOf);
		this.readListing = remembered(readListing);
		this.show = remembered(/** @type {(tab: string, scope: Scope, index: number, listing: Listing | undefined, why: string) => void} */
			(tab, scope, index, listing, why) => {
				/** @type {Rows & {start?: number}} */
				const rows = tab === 'Path' ? pathRows(scope) : index < 0 ? noRows(whyEmpty()) :
					tab.startsWith('Call') ? relativeRows(scope, index, tab === 'Callers') :
						listing ? listingRows(listing, tab === 'Source') : noRows(why);

				this.grid.element.scrollTop = 0;
				this.grid.show(rows, rows.start || 0);
			});
	}

	/**
	 * A file has listings only of the whole capture.
	 * @param {Scope} scope
	 * @param {number} index
	 */
	findListing(scope, index) {
		const { from, to } = state.now, fits = report.isServed && isShortRange(sheet, from, to);
		const lacking = `This page has no listing of it; try sightline ${report.isServed ? 'annotate' : 'view'}.`;
		const note = scope.isWhole || fits ? '' : 'The listing is for the whole capture.';

		if (index < 0 || !report.isServed)
			return { listing: this.readListing(sheet.lines, index), why: lacking, note };
		const answer = this.question.ask({ sheet: sheet.number, function: index + 1, ...fits && { from, until: to, thread: state.thread() + 1 } },
			lines => readListing(lines, index));

		return { listing: answer.value, why: answer.problem || ('value' in answer ? lacking : 'Reading…'), note };
	}

	/** @param {Scope} scope */
	draw(scope) {
		const { self } = scope.functions;
		const index = state.chosen() >= 0 ? state.chosen() :
			self.reduce((best, weight, each) => weight > (self[best] || 0) && !isLabel(each) ? each : best, -1);
		const host = index < 0 ? index : this.hostOf(scope.stacks, index);
		const names = ['Source', 'Assembly', 'Callers', 'Callees', ...report.isServed && !sheet.about.isSampled ? ['Path'] : []];
		const isListing = names.indexOf(state.now.detail) < 2;
		const { listing, why, note } = isListing ? this.findListing(scope, host) : { listing: undefined, why: '', note: '' };
		const lacksSource = listing && !listing.source.length;
		const tab = names.includes(state.now.detail) ? state.now.detail : names[Number(Boolean(lacksSource))];

		byId('detail-name').textContent = index < 0 ? '' :
			sheet.functions[index][0] + (host === index || !isListing ? '' : `, inlined in ${sheet.functions[host][0]}`);
		byId('detail-name').title = index < 0 ? '' : sheet.wholeName(index);
		byId('detail-note').textContent = `${lacksSource && !state.now.detail ? NO_SOURCE : ''} ${note}`.trim();
		drawTabs(byId('detail-tabs'), names, tab, detail => state.change({ detail }));
		this.show(tab, scope, index, listing, why, palette);
	}
}
