/* node screenshot.js PAGE[#VIEW] PICTURE [light|dark] [HEIGHT] [WIDTH] [BROWSER]: how docs/report.png is made. */
'use strict';

const { writeFileSync } = require('fs');
const { Browser } = require('./browser');

/** @param {string[]} operands */
async function screenshot([page, picture, theme = 'light', height = '1000', width = '1280', name = 'chromium']) {
	const browser = new Browser(name);

	try {
		await browser.driver.start();
		await browser.open(page, Number(width), Number(height));
		if (theme === 'dark')
			await browser.evaluate('document.getElementById("theme").click()');
		writeFileSync(picture, await browser.driver.screenshot(), 'base64');
	} finally {
		await browser.driver.close();
		browser.driver.complaints.forEach(complaint => console.error(complaint));
	}
}

screenshot(process.argv.slice(2));
