/* node measure.js file PAGE | view CAPTURE: prints a label and a figure on each line, for bench/cases/page.sh. */
'use strict';

const { Browser } = require('./browser');
const { withServer } = require('./support');

/** @typedef {InstanceType<typeof Browser>} Driven */

const PAINTED = 'new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(() => resolve(null))))';

/** @type {(values: number[]) => string} */
const spread = values => `${Math.round(values.sort((a, b) => a - b)[values.length >> 1])} ms, at worst ${Math.round(Math.max(...values))} ms`;

/**
 * Opening costs the CPU time of the page's whole process. A click takes until its result is painted.
 * @param {Driven} browser
 * @param {string} page
 */
async function measureFile(browser, page) {
	const driver = /** @type {InstanceType<typeof import('./chromium').Chromium>} */ (browser.driver);
	/** @type {(name: string) => Promise<number>} */
	const metric = async name => {
		await browser.evaluate(PAINTED);
		return 1000 * (await driver.send('Performance.getMetrics')).metrics.find((/** @type {any} */ each) => each.name === name).value;
	};
	/** @type {(selector: string, text?: string) => Promise<{time: number, cpu: number}>} */
	const click = async (selector, text) => {
		const place = await browser.find(selector, text);

		await browser.run(`window.took = new Promise(resolve => addEventListener('click', event =>
			requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - event.timeStamp))), { once: true }))`);
		const before = await metric('ThreadTime');

		await driver.drag(place, place, 'mouse');
		return { time: await browser.evaluate('took'), cpu: await metric('ThreadTime') - before };
	};

	await driver.send('Performance.enable');
	await browser.open(page);
	console.log(`opening, in CPU time\t${Math.round(await metric('ProcessTime'))} ms; the target is under 1,000`);
	const hottest = await click('#table-0 .name'), clicks = [];

	console.log(`a click on the hottest function\t${Math.round(hottest.time)} ms; the target is under 100`);
	for (const selector of ['#table-1 .name', '#table-2 .name', '#slowest', '#timeline-reset', '#flame div:nth-child(9)', '#flame-reset'])
		clicks.push(await click(selector));
	for (const [bar, tab] of [['table', 'Call tree'], ['table', 'Inverted'], ['detail', 'Callers']])
		clicks.push(await click(`#${bar}-tabs button`, tab));
	console.log(`nine other clicks\t${spread(clicks.map(each => each.time))}`);
	console.log(`all ten, in CPU time of the main thread\t${spread([hottest, ...clicks].map(each => each.cpu))}`);
}

/**
 * The time from a zoom until the page has drawn the server's answer, at nine places.
 * @param {Driven} browser
 * @param {string} address
 */
async function measureZooms(browser, address) {
	await browser.open(`${address}#detail=Callers`);
	const { length, weight } = await browser.evaluate('({ length: sheet.time.length, weight: sheet.about.facts[0][1] })');

	for (const instructions of [weight / 20, 10e6, 1e6, 1e3]) {
		const times = [];

		for (let tenth = 1; tenth < 10; tenth++)
			times.push(await browser.evaluate(`new Promise(resolve => {
				const start = performance.now(), from = ${tenth * length / 10};
				const look = () => document.body.getAttribute('aria-busy') === 'true' ? setTimeout(look, 1) : resolve(performance.now() - start);
				state.change(rangeOf(from, from + ${length * instructions / weight}));
				look(); })`));
		console.log(`a zoom to ${Math.round(instructions).toLocaleString('en-US')} instructions\t${spread(times)}; the target is under 200`);
	}
}

/** @param {string[]} operands */
async function main([source, path]) {
	const browser = new Browser('chromium');

	try {
		await browser.driver.start();
		await (source === 'view' ? withServer([path], address => measureZooms(browser, address)) : measureFile(browser, path));
	} finally {
		await browser.driver.close();
	}
}

main(process.argv.slice(2));
