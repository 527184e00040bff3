/* Checks that hold the page's figures and names to the command line's. */
'use strict';

const assert = require('assert');
const { ask, assertTotals, chosenTime, figure, nameOf, share, withServer } = require('./support');

/** @typedef {import('./support').Browser} Browser */

/** @type {(rows: any[], name: string) => any} */
const named = (rows, name) => rows.find(row => nameOf(row) === name);

/** @type {(rows: any[], of: (row: any) => number) => number} */
const sum = (rows, of) => rows.reduce((all, row) => all + of(row), 0);

/** @param {Browser} browser */
async function totals(browser) {
	const all = ask('report', '--total', '--top', '0', 'demo.data'), { name, tid } = all.threads[0];

	await browser.open('demo.html#function=follow');
	await assertTotals(browser, 'demo.data');
	for (const [tab, column] of [['Callers', 'Caller'], ['Callees', 'Callee']]) {
		const key = tab.toLowerCase();

		await browser.click('#detail-tabs button', tab);
		assert.deepStrictEqual((await browser.rows('detail')).map(row => [row[column], figure(row['Of all'])]).sort(),
			ask('report', `--${key}`, 'follow', 'demo.data')[key].map((/** @type {any} */ row) => [nameOf(row), row.total]).sort());
	}

	await browser.click('#table-tabs button', 'Call tree');
	assert.strictEqual(figure((await browser.rows('table')).filter(row => row.Function.endsWith('shade'))[0].Total), named(all.totals, 'shade').total);
	await browser.click('#table-tabs button', 'Inverted');
	await browser.click('#table .twist');
	const [leaf, caller] = await browser.rows('table', 2);

	assert.deepStrictEqual([leaf, caller].map(row => [Object.values(row)[3].slice(1), figure(row.Total)]),
		['hit_sphere', 'find_nearest'].map(each => [each, named(all.totals, 'hit_sphere').self]));

	await browser.click('#table-tabs button', 'Functions');
	await browser.pick('thread', `${name} (${tid})`);
	await assertTotals(browser, 'demo.data', '--tid', String(tid));
}

/** @param {Browser} browser */
async function listing(browser) {
	const [{ code, lines, self }] = ask('annotate', 'hit_sphere', 'demo.data').functions;

	await browser.open('demo.html#function=hit_sphere');
	const source = await browser.rows('detail');

	for (const { line, total } of lines.filter((/** @type {any} */ each) => each.total))
		assert.ok(source.some(row => row.Line === String(line) && figure(row.Total) === total && row.Share === share(total, self)));
	await browser.click('#detail-tabs button', 'Assembly');
	assert.deepStrictEqual((await browser.rows('detail')).filter(row => row.Share).map(row => [`0x${row.Address}`, figure(row.Weight)]),
		code.filter((/** @type {any} */ each) => each.self).map((/** @type {any} */ each) => [each.address, each.self]));
}

/** @param {Browser} browser */
async function search(browser) {
	const all = ask('report', '--total', '--top', '0', 'demo.data'), { total } = named(all.totals, 'hit_sphere');

	await browser.open('demo.html');
	await browser.search('HIT_S');
	assert.strictEqual(await browser.text('#matched'), `${share(total, all.instructions)} matched`);
	assert.deepStrictEqual(await browser.texts('#table .row .name'), ['hit_sphere']);
	assert.ok((await browser.texts('#flame .match')).includes('hit_sphere'));
	await browser.click('#flame div', 'shade');
	assert.ok((await browser.text('#matched')).endsWith(`, ${share(total, named(all.totals, 'shade').total)} of the zoomed part`));
}

/**
 * A thread's intervals start where --time can cut, however far its CPU is out of step with others.
 * @param {Browser} browser
 */
async function range(browser) {
	const { name, tid } = ask('report', 'demo.data').threads[0], thread = new URLSearchParams({ thread: `${name} (${tid})` });

	await browser.open(`demo.html#${thread}`);
	const starts = await browser.run(`const weights = weighThread(sheet, sheet.labelOf(state.thread()));
		const its = sheet.intervals.filter((_, i) => weights[i]);
		return its.filter((each, i) => i && its[i - 1].end <= each.start).map(each => each.start)`);
	let problem;

	/* If an interval's last instructions took no time, --time puts them in the next. That is rare. */
	for (const i of [1, 2, 3]) {
		await browser.open(`demo.html#${thread}&from=${starts[i]}&to=${starts[starts.length - i]}`);
		assert.match(await browser.text('#scope'), /in this range$/);
		problem = await assertTotals(browser, 'demo.data', '--tid', String(tid), ...await chosenTime(browser)).catch(error => error);
		if (!problem)
			break;
	}
	assert.ifError(problem);

	await browser.open('cycles.html');
	await browser.pick('weight', 'cycles');
	assert.match(await browser.text('#scope'), /cycles \(modelled/);
	assert.strictEqual(figure(await browser.text('#scope')),
		sum(ask('report', '--total', '--top', '0', '-e', 'cycles', 'cycles.data').totals, row => row.self));
}

/** @param {Browser} browser */
async function samples(browser) {
	await browser.open('sampled.html#function=shade');
	assert.deepStrictEqual(await browser.boxes('calls', 'call'), []);
	const ticks = await browser.boxes('calls', 'sample');

	assert.ok(ticks.length > 20 && ticks.every(tick => tick.w <= 3 && /samples? near/.test(tick.tip[1])));
	assert.ok((await browser.boxes('tracks', 'turn')).every(turn => !/\d/.test(turn.tip[1])));
	assert.match(await browser.text('#lengths-note'), /do not show how long/);
	await browser.drag(await browser.find('#tracks'), 300);
	await assertTotals(browser, 'sampled.data', ...await chosenTime(browser));
	await browser.click('#range');
	await browser.pick('weight', 'instructions');
	await assertTotals(browser, 'sampled.data', '-e', 'instructions');

	const [cycles, instructions, stalls] = ['cycles', 'instructions', 'stall_backend'].map(event =>
		named(ask('report', '--total', '--no-inline', '-e', event, 'sampled.data').totals, 'hit_sphere').self);

	await browser.click('#table-tabs button', 'Top-down');
	const row = (await browser.rows('table')).filter(each => each.Function === 'hit_sphere')[0];

	assert.ok(Math.abs(figure(row.backend_stalled_cycles) - 100 * stalls / cycles) < 0.06);
	assert.ok(Math.abs(figure(row.ipc) - instructions / cycles) < 0.01);
	assert.match(await browser.text('#table-note'), /modelled/);
}

/** @param {Browser} browser */
async function memory(browser) {
	const { data, weight } = ask('mem', 'report', 'shared.data'), { lines } = ask('c2c', 'report', 'shared.data');

	await browser.open('shared.html#table=Data');
	const rows = await browser.rows('table');

	assert.deepStrictEqual(rows.map(row => [row.Data, figure(row.Samples)]), data.map((/** @type {any} */ row) => [row.name, row.samples]));
	assert.ok(Math.abs(figure(rows[0].Share) - 100 * data[0].weight / weight) < 0.06);
	await browser.click('#table-tabs button', 'Sharing');
	const uses = await browser.rows('table');

	assert.ok(lines.length);
	assert.deepStrictEqual(uses.map(row => [row.Sharing, row.Field, figure(row.Transfers)]),
		lines.flatMap((/** @type {any} */ line) => line.offsets.map((/** @type {any} */ use) => [line.sharing, use.field, use.transfers])));
	await browser.click('#table-tabs button', 'Data');
	await browser.click('#table-0 .name');
	assert.strictEqual(await browser.text('#detail-name'), data[0].mostly.name);
	assert.ok(await browser.text('#chosen'));
}

/** @param {Browser} browser */
async function compared(browser) {
	const diff = ask('diff', '--no-inline', '--top', '0', 'earlier.data', 'cycles.data');

	await browser.open('compared.html');
	const rows = await browser.rows('table', Infinity);

	assert.strictEqual(figure(await browser.text('#baseline')), diff.after - diff.before);
	assert.ok(diff.functions.length > 1);
	for (const { name } of diff.functions)
		assert.strictEqual(sum(rows.filter(row => row.Function === name), row => figure(row['Δ self'])),
			sum(diff.functions.filter((/** @type {any} */ row) => row.name === name), row => row.after - row.before), name);
	assert.match(await browser.text('#legend'), /baseline/);

	await browser.open('several.html');
	await assertTotals(browser, 'earlier.data', 'cycles.data');
}

/** @param {Browser} browser */
async function names(browser) {
	await browser.open('alike.html');
	await browser.click('#flame .inlined', 'twice [inlined]');
	assert.strictEqual(await browser.text('#detail-name'), 'twice, inlined in put(double)');
	await browser.open('alike.html#search=middle_of_a_name');
	assert.deepStrictEqual((await browser.texts('#table .row .name')).sort(), ['box<…false>::run', 'box<…true>::run']);
	// The same cases as in tests/unit/base/shorten.c.
	assert.deepStrictEqual(await browser.evaluate(`[shorten('map<a<b>, c>::operator<< <int>', 24),
		shorten('<a::B<fn() -> u8> as C>::go', 20), shorten('abcdefghijklmnop', 10), shorten('ééééééé', 4)]`),
	['map<…>::operator<< <…>', '<a::B<…> as C>::go', 'abc…klmnop', 'é…éé']);
}

/** @param {Browser} browser */
async function markup(browser) {
	const name = '</script><!--"\'&;\\\\x1b[2J\\x0a\\xff';
	/** @type {(page: string) => Promise<void>} */
	const look = async page => {
		await browser.open(`${page}#search=script`);
		await browser.click('#table .row .name', name);
		await browser.reload();
		assert.deepStrictEqual(await browser.texts('#detail-name, #lengths-name'), [name, name]);
		assert.match((await browser.rows('detail')).map(row => row.Source).join(), /<b>".*<i>\.c.*<\/script><img src=x> \\x1b/);
		assert.strictEqual(await browser.text('#title'), '<\\x1b[2J&">');
		assert.deepStrictEqual(await browser.texts('b, i, img'), []);
	};

	await look('hostile.html');
	await withServer(['hostile.data'], look);
}

/** @param {Browser} browser */
async function served(browser) {
	await withServer(['demo.data'], async address => {
		await browser.open(`${address}#function=hit_sphere`);
		await browser.drag(await browser.find('#tracks'), 10);
		const time = await chosenTime(browser);

		await assertTotals(browser, 'demo.data', ...time);
		await browser.click('#detail-tabs button', 'Assembly');
		assert.strictEqual(sum(await browser.rows('detail'), row => figure(row.Weight)),
			ask('annotate', 'hit_sphere', 'demo.data', ...time).functions[0].self);

		for (let i = 0; i < 3; i++)
			await browser.click('#zoom-in');
		const [call] = (await browser.boxes('calls', 'call')).filter(box => box.tip[0] === 'find_nearest').sort((a, b) => b.w - a.w);

		assert.deepStrictEqual(await browser.boxes('calls', 'left out'), []);
		await browser.drag(call);
		await browser.click('#detail-tabs button', 'Path');
		const path = await browser.rows('detail', Infinity);

		assert.strictEqual(path.length, figure(await browser.text('#scope')));
		assert.ok(path.some(row => row.Function === 'hit_sphere' && /^fmul|^fmadd/.test(row.Instruction)));
		assert.ok((await browser.boxes('calls', 'instruction')).length);
	});
}

/** @param {Browser} browser */
async function python(browser) {
	const all = ask('report', '--total', '--top', '0', 'python.data');
	/** @type {{name: string, total: number}[]} Those whose names are in no other. */
	const alone = all.totals.slice(0, 400).filter((/** @type {any} */ row) => /^_?Py/.test(row.name) &&
		all.totals.filter((/** @type {any} */ other) => other.name.toLowerCase().includes(row.name.toLowerCase())).length === 1);

	await browser.open('python.html');
	for (const { name, total } of [alone[0], alone[alone.length >> 1], alone[alone.length - 1]]) {
		await browser.run(`byId('search').value = '${name}'; byId('search').oninput()`);
		assert.strictEqual(await browser.text('#matched'), `${share(total, all.instructions)} matched`);
		assert.strictEqual(figure((await browser.rows('table'))[0].Total), total);
	}
	await browser.search('');
	await browser.click('#table .row .name', '_PyEval_EvalFrameDefault');
	await browser.click('#detail-tabs button', 'Assembly');
	assert.ok(await browser.evaluate('byId("detail").ariaRowCount > 5000 && document.querySelectorAll(".row").length < 100'));
}

module.exports = { totals, listing, search, range, samples, memory, compared, names, markup, served, python };
