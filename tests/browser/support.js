/* What the checks share: the command line's answers, and reading the page's figures. */
'use strict';

const assert = require('assert');
const { execFileSync, spawn } = require('child_process');
const { once } = require('events');

/** @typedef {InstanceType<typeof import('./browser').Browser>} Browser */

/** @param {string[]} words What follows "sightline", less --json. */
function ask(...words) {
	return JSON.parse(execFileSync('sightline', [...words, '--json'], { maxBuffer: 1e9, stdio: ['ignore', 'pipe', 'ignore'] }));
}

/** @type {(text: string) => number} The first figure in it. */
const figure = text => parseFloat(text.replace(/,/g, '').replace(/^[^-\d]*/, '')) || 0;

/** @type {(part: number, whole: number) => string} */
const share = (part, whole) => `${(100 * part / whole).toFixed(1)}%`;

/** @type {(row: {name: string, inlined?: boolean}) => string} */
const nameOf = row => row.name + (row.inlined ? ' [inlined]' : '');

/**
 * Holds the table of functions to report --total.
 * @param {Browser} browser
 * @param {string[]} words The capture, and what selects the same part of it.
 */
async function assertTotals(browser, ...words) {
	/** @type {{name: string, image: string, self: number, total: number}[]} */
	const totals = ask('report', '--total', '--top', '0', ...words).totals.filter((/** @type {any} */ row) => row.image);
	const rows = await browser.rows('table', Infinity);
	/* Two functions of one name have longer titles in the page, so rows are told by their figures. */
	const got = rows.map(row => [row.Image, figure(row.Self), figure(row.Total)].join()).sort();

	assert.ok(totals.length);
	assert.deepStrictEqual(got, totals.map(row => [row.image, row.self, row.total].join()).sort());
	assert.ok(totals.some(row => nameOf(row) === rows[0].Function && row.self === figure(rows[0].Self)));
}

/**
 * The chosen range, as --time takes it.
 * @param {Browser} browser
 * @returns {Promise<string[]>}
 */
function chosenTime(browser) {
	return browser.evaluate('["--time", [state.now.from, state.now.to].map(time => `${sheet.time.origin + time}ns`).join()]');
}

/**
 * Runs sightline view while @use has its address.
 * @param {string[]} words
 * @param {(address: string) => Promise<void>} use
 */
async function withServer(words, use) {
	const server = spawn('sightline', ['view', ...words], { stdio: ['ignore', 'pipe', 'ignore'] });
	const ended = once(server, 'exit');

	try {
		const [address] = await Promise.race([once(server.stdout, 'data'), ended]);

		assert.match(String(address), /^http:/);
		await use(String(address).trim());
	} finally {
		server.kill();
	}
	assert.deepStrictEqual(await ended, [0, null]);
}

module.exports = { ask, assertTotals, chosenTime, figure, nameOf, share, withServer };
