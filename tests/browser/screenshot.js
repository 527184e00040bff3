/* node screenshot.js PAGE PICTURE [light|dark] [HEIGHT]: how docs/report.png is made. */
'use strict';

const { writeFileSync } = require('fs');
const { Browser } = require('./chromium');

/** @param {string[]} operands */
async function screenshot([page, picture, theme = 'light', height = '1000']) {
	const browser = new Browser();

	await browser.open(page, Number(height));
	if (theme === 'dark')
		await browser.evaluate('document.getElementById("theme").click()');
	writeFileSync(picture, (await browser.send('Page.captureScreenshot')).data, 'base64');
	await browser.close();
	browser.complaints.forEach(complaint => console.error(complaint));
}

screenshot(process.argv.slice(2));
