/* Checks of moving about: the address, the timeline, the keyboard, touch and a narrow window. */
'use strict';

const assert = require('assert');
const { ask, figure } = require('./support');

/** @typedef {import('./support').Browser} Browser */

/** @type {(browser: Browser) => Promise<typeof DEFAULTS>} */
const choices = browser => browser.evaluate('state.now');

/** @type {(browser: Browser) => Promise<string[]>} What a person sees of the choices. */
const sight = browser => browser.evaluate(`[...['search', 'thread'].map(id => byId(id).value),
	...['scope', 'range', 'chosen', 'matched', 'flame'].map(id => byId(id).textContent)]`);

/** @param {Browser} browser */
async function chooseAWorker(browser) {
	const [turn] = (await browser.boxes('tracks', 'turn')).sort((a, b) => b.w - a.w);

	await browser.drag(turn);
	assert.strictEqual(await browser.evaluate('byId("thread").value'), turn.tip[0]);
	assert.ok((await browser.text('#clock')).endsWith(`calls of ${turn.tip[0]}`));
}

/** @param {Browser} browser */
async function address(browser) {
	const steps = [() => browser.click('#flame div', 'follow'), () => browser.search('hit'), () => chooseAWorker(browser),
		async () => browser.drag(await browser.find('#tracks'), 200)];
	const seen = [];

	await browser.open('demo.html');
	for (const step of steps) {
		seen.push(await sight(browser));
		await step();
		assert.notDeepStrictEqual(await sight(browser), seen[seen.length - 1]);
	}
	const last = await sight(browser);

	await browser.reload();
	assert.deepStrictEqual(await sight(browser), last);
	for (const before of seen.reverse()) {
		await browser.back();
		assert.deepStrictEqual(await sight(browser), before);
	}
	await browser.open('demo.html#from=x&to=-1&zoom=99999.x&function=none&thread=none&table=none&weight=none&constructor=1');
	assert.deepStrictEqual(await sight(browser), seen[seen.length - 1]);
}

/** @param {Browser} browser */
async function calls(browser) {
	const answer = ask('calls', 'shade', 'demo.data');
	const picture = () => browser.evaluate('page.timeline.calls.canvas.toDataURL()');

	await browser.open('demo.html');
	const unmarked = await picture();

	await browser.click('#table .name', 'shade');
	assert.notStrictEqual(await picture(), unmarked);
	assert.strictEqual(figure(await browser.text('#lengths-note')), answer.calls);
	assert.strictEqual(await browser.evaluate('[...byId("histogram").children].reduce((sum, bar) => sum + parseInt(bar.title.replace(",", "")), 0)'), answer.calls);

	await browser.click('#slowest');
	assert.strictEqual(figure(await browser.text('#scope')), answer.percentiles.max);
	assert.deepStrictEqual(await browser.boxes('calls', 'left out'), []);
	/* The command gives what the slowest has over the median, and what that has. */
	const inside = (await browser.rows('table')).find(row => row.Function === 'hit_sphere') || {};
	const expected = answer.slowest.differences.find((/** @type {any} */ row) => row.name === 'hit_sphere');

	assert.strictEqual(figure(inside.Calls), expected.calls);
	assert.ok((await browser.boxes('calls', 'call')).some(box => box.tip[0] === 'hit_sphere'));

	await browser.click('#typical');
	assert.ok(Math.abs(Math.log2(figure(await browser.text('#scope')) / answer.percentiles.p50)) < 1);
	assert.deepStrictEqual(await browser.boxes('calls', 'left out'), []);

	const [call] = (await browser.boxes('calls', 'call')).filter(box => box.tip[0] === 'follow').sort((a, b) => b.w - a.w);

	await browser.drag(call);
	assert.strictEqual(await browser.text('#chosen'), 'follow');
	assert.strictEqual(figure(await browser.text('#scope')), figure(call.tip[1]));

	const before = await choices(browser);

	await browser.drag(await browser.find('#tracks'), -300, 'shift');
	const after = await choices(browser);

	assert.ok(after.from > before.from && after.to - after.from === before.to - before.from);
}

/** @param {Browser} browser */
async function leftOut(browser) {
	await browser.open('few.html#function=shade');
	/* The lightest call that lacks callees is far shorter than an interval. */
	await browser.run(`showCall(state.chosen(), sheet.calls.filter(call => call.callee === state.chosen() && !call.children.length)
		.sort((a, b) => a.weight - b.weight)[0])`);
	assert.match((await browser.boxes('calls', 'left out'))[0].tip[0], /left out/);
	assert.ok((await browser.rows('table')).some(row => row.Function === '[calls left out]' && figure(row.Self) > 0));
	const before = await choices(browser);

	await browser.click(await browser.evaluate('byId("next").disabled') ? '#previous' : '#next');
	assert.notStrictEqual((await choices(browser)).from, before.from);
}

/** @param {Browser} browser */
async function flame(browser) {
	await browser.open('demo.html');
	const whole = await browser.find('#flame'), before = await browser.find('#flame div', 'light');

	await browser.click('#table button', 'Function');
	const names = (await browser.rows('table')).map(row => row.Function.replace(' [inlined]', '').toLowerCase());

	assert.deepStrictEqual(names, [...names].sort());
	assert.ok(!(await browser.texts('#table .name')).includes('light'));
	await browser.click('#flame div', 'light');
	assert.strictEqual((await browser.find('#flame div', 'light')).width, whole.width);
	assert.strictEqual(await browser.text('#detail-name'), 'light');
	assert.ok(await browser.run(`const row = document.querySelector('#table [aria-selected=true]').getBoundingClientRect();
		const grid = byId('table').getBoundingClientRect();
		return row.top >= grid.top && row.bottom <= grid.bottom`));

	await browser.run('byId("flame").parentElement.style.height = "60px"; byId("flame").parentElement.scrollTop = 100');
	await browser.click('#flame-reset');
	assert.strictEqual(await browser.evaluate('byId("flame").parentElement.scrollTop'), 0);
	assert.strictEqual((await browser.find('#flame div', 'light')).width, before.width);

	await browser.search('nosuch');
	assert.match(await browser.text('#matched'), /No function/);
	assert.match(await browser.text('#table .empty'), /No function.*nosuch/);
	await browser.open('demo.html#function=pow');
	assert.match(await browser.text('#detail-note'), /no source.*-g/);
	await browser.click('#detail-tabs button', 'Source');
	assert.match(await browser.text('#detail .empty'), /no source.*-g/);
	assert.ok((await browser.texts('#topology .used text')).includes('tmc_etr0'));

	const picture = () => browser.evaluate('page.timeline.tracks.canvas.toDataURL()'), light = await picture();

	await browser.click('#theme');
	assert.notStrictEqual(await picture(), light);
}

/** @param {Browser} browser */
async function keyboard(browser) {
	/** @type {(id: string) => Promise<void>} */
	const tabTo = async id => {
		for (let presses = 0; await browser.evaluate('document.activeElement.id') !== id; presses++) {
			assert.ok(presses < 20, `Tab does not reach ${id}`);
			await browser.press('Tab');
		}
	};

	await browser.open('demo.html');
	await browser.click('#search');
	await tabTo('tracks');
	await browser.press('ArrowDown', 'ArrowDown', 'Enter');
	assert.ok((await choices(browser)).thread);
	await browser.back();
	await tabTo('calls');
	await browser.press('+');
	const zoomed = await choices(browser);

	await browser.press('Shift+ArrowRight');
	assert.ok((await choices(browser)).from > zoomed.from && zoomed.from > 0);
	await browser.press('ArrowDown', 'ArrowDown');
	const [name] = (await browser.text('#spoken')).split(', ');

	await browser.press('Enter');
	assert.strictEqual((await choices(browser)).function, name);
	await browser.press('Escape');
	await tabTo('flame');
	await browser.press('ArrowDown', 'ArrowDown', 'Enter');
	assert.match((await choices(browser)).zoom, /^\d+\.\d+$/);
	await tabTo('table');
	await browser.press('End', 'Enter');
	assert.strictEqual(await browser.text('#detail-name'), (await browser.texts('#table .row .name')).pop());
}

/** @param {Browser} browser */
async function narrow(browser) {
	await browser.open('demo.html', 480, 900);
	assert.ok(await browser.evaluate('innerWidth <= 500 && document.documentElement.scrollWidth <= innerWidth'));
	assert.deepStrictEqual(await browser.evaluate(`[...document.querySelectorAll('#table .row .name')].slice(0, 10)
		.filter(cell => cell.scrollWidth > cell.clientWidth).map(cell => cell.textContent)`), []);
	for (const across of [60, -60]) {
		const labels = await browser.boxes('tracks', 'time'), before = await choices(browser);

		assert.ok(labels.length >= 1);
		labels.slice(1).forEach((label, i) => assert.ok(label.x - label.w / 2 > labels[i].x + labels[i].w / 2));
		/* A finger first chooses a range, and then pans. */
		await browser.drag(await browser.find('#tracks'), across, 'touch');
		const after = await choices(browser);

		assert.ok(after.from > before.from && (!before.to || after.to - after.from === before.to - before.from));
	}
	await browser.click('#timeline-reset');
	const [call] = (await browser.boxes('calls', 'call')).filter(box => box.tip[0] === 'draw_rows');

	await browser.drag(call, 0, 'touch');
	assert.strictEqual(await browser.text('#chosen'), 'draw_rows');
}

/** @param {Browser} browser */
async function windows(browser) {
	const { calls: count, partial } = ask('calls', 'light', 'only.data');

	await browser.open('only.html');
	const drawn = await browser.boxes('tracks', 'window'), { x, width } = await browser.find('#tracks');
	const counted = drawn.reduce((sum, box) => sum + figure(box.tip[0]), 0);

	assert.ok(count > 20000 && drawn.length <= 20000);
	assert.ok(Math.abs(counted / (count + partial) - 1) < 0.05, `${counted} windows for ${count} calls`);
	assert.ok(drawn.some(box => box.x > x + width / 3));
	assert.ok((await browser.boxes('calls', 'left out')).length);
	await browser.click('#table .name', 'light');
	await browser.click('#slowest');
	await browser.click('#zoom-out');
	assert.ok((await browser.boxes('tracks', 'window')).length);
}

module.exports = { address, calls, leftOut, flame, keyboard, narrow, windows };
