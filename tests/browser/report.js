/* node report.js PAGE CHECK,... FUNCTION: uses the HTML report as a person would, with FUNCTION. */
'use strict';

const assert = require('assert');
const { Browser } = require('./chromium');

/** @typedef {(browser: InstanceType<typeof Browser>, name: string) => Promise<void>} Check */

/** @type {Check} */
async function zoom(browser, name) {
	const whole = await browser.find('#flame'), before = await browser.find('#flame div', name);

	assert.ok(before.width < whole.width - 1);
	await browser.click('#flame div', name);
	assert.strictEqual((await browser.find('#flame div', name)).width, whole.width);
	assert.deepStrictEqual(await browser.texts('#listing-name'), [name]);
	await browser.click('#flame-reset');
	assert.strictEqual((await browser.find('#flame div', name)).width, before.width);
}

/** @type {Check} */
async function search(browser, name) {
	await browser.click('#search');
	await browser.send('Input.insertText', { text: name.toUpperCase() });
	const rows = await browser.texts('#functions td:first-child');
	const total = (await browser.texts('#functions td:nth-child(4)'))[rows.indexOf(name)];

	assert.ok(rows.every(row => row.includes(name)));
	assert.ok((await browser.texts('#flame .match')).includes(name));
	assert.deepStrictEqual(await browser.texts('#matched'), [`${total} matched`]);
	await browser.evaluate('search.value = ""; search.oninput()');
	assert.deepStrictEqual(await browser.texts('#flame .match'), []);
}

/** @type {Check} */
async function sort(browser) {
	for (const direction of [-1, 1]) {
		await browser.click('#functions button', 'Total');
		const shares = (await browser.texts('#functions td:nth-child(4)')).map(parseFloat);

		assert.ok(shares.length > 5);
		assert.deepStrictEqual(shares, [...shares].sort((a, b) => direction * (a - b)));
	}
	await browser.click('#functions button', 'Function');
	const names = (await browser.texts('#functions td:first-child')).map(name => name.toLowerCase());

	assert.deepStrictEqual(names, [...names].sort());
	await browser.click('#functions button', 'Self');
}

/** @type {Check} */
async function timelineAndTheme(browser) {
	const picture = () => browser.evaluate('cpuRows.toDataURL()'), whole = await picture();

	await browser.click('#cpuRows', '', 200);
	assert.notStrictEqual(await picture(), whole);
	await browser.click('#timeline-reset');
	assert.strictEqual(await picture(), whole);
	await browser.click('#theme');
	assert.notStrictEqual(await picture(), whole);
}

/** @type {Object<string, Check>} */
const CHECKS = {
	async controls(browser, name) {
		for (const check of [zoom, search, sort, timelineAndTheme])
			await check(browser, name);
	},
	async source(browser, name) {
		await browser.click('#functions td:first-child', name);
		assert.match((await browser.texts('#listing')).join(), /for \(int i = 0;/);
		await browser.click('#show-assembly');
		assert.match((await browser.texts('#listing')).join(), /b\.ne/);
	},
	async names(browser, hidden) {
		assert.ok((await browser.texts('#flame .inlined')).includes('twice [inlined]'));
		await browser.click('#flame .inlined', 'twice');
		assert.deepStrictEqual(await browser.texts('#listing-name'), ['twice, inlined in put(double)']);
		await browser.click('#search');
		await browser.send('Input.insertText', { text: hidden });
		assert.deepStrictEqual((await browser.texts('#functions td:first-child')).sort(),
			['box<…false>::run', 'box<…true>::run']);
		// The same cases as in tests/unit/base/shorten.c.
		assert.deepStrictEqual(await browser.evaluate(`[shorten('map<a<b>, c>::operator<< <int>', 24),
			shorten('<a::B<fn() -> u8> as C>::go', 20), shorten('abcdefghijklmnop', 10), shorten('ééééééé', 4)]`),
		['map<…>::operator<< <…>', '<a::B<…> as C>::go', 'abc…klmnop', 'é…éé']);
	},
	async board(browser) {
		assert.ok((await browser.texts('#topology .used text')).includes('tmc_etr0'));
	},
	async markup(browser) {
		await browser.click('#show-source');
		assert.match((await browser.texts('#listing')).join(), /<b>".*<i>\.c.*<\/script><img src=x> \\x1b/);
		assert.deepStrictEqual(await browser.texts('b, i, img'), []);
	},
};

/** @param {string[]} operands */
async function main([page, checks, name]) {
	const browser = new Browser();

	try {
		await browser.open(page);
		for (const check of checks.split(','))
			await CHECKS[check](browser, name);
	} finally {
		await browser.close();
		assert.deepStrictEqual(browser.complaints, []);
	}
}

main(process.argv.slice(2));
