/* node use.js BROWSER CHECK...: uses pages as a person would. tests/cli/page.sh makes them. */
'use strict';

const assert = require('assert');
const { Browser } = require('./browser');

/** @type {Object<string, (browser: InstanceType<typeof Browser>) => Promise<void>>} */
const CHECKS = { ...require('./moving'), ...require('./figures') };

/** @param {string[]} operands */
async function main([name, ...checks]) {
	const browser = new Browser(name);

	try {
		await browser.driver.start();
		for (const check of checks) {
			console.log(`${name}: ${check}`);
			await CHECKS[check](browser);
		}
	} finally {
		await browser.driver.close();
	}
	assert.deepStrictEqual(browser.driver.complaints, []);
}

main(process.argv.slice(2));
