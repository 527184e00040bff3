/* What the tests do with a page, in either browser. chromium.js and firefox.js are the drivers. */
'use strict';

const path = require('path');
const { pathToFileURL } = require('url');

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {object} Driver
 * @property {string[]} complaints What a quiet, self-contained page never causes.
 * @property {() => Promise<void>} start
 * @property {(url: string) => Promise<void>} navigate
 * @property {() => Promise<void>} reload
 * @property {(width: number, height: number) => Promise<void>} resize
 * @property {(expression: string) => Promise<any>} evaluate In the page's own scope. It awaits a promise.
 * @property {(from: Point, to: Point, how: 'mouse' | 'shift' | 'touch') => Promise<void>} drag
 * @property {(key: string, withShift: boolean) => Promise<void>} press
 * @property {() => Promise<string>} screenshot In base 64.
 * @property {() => Promise<void>} close
 */

const QUOTED = JSON.stringify;
const MOST_TRIES = 12000; // Two minutes or more, so that a hang says what it waited for.

class Browser {
	/** @param {string} name */
	constructor(name) {
		/** @type {Driver} */
		this.driver = name === 'firefox' ? new (require('./firefox').Firefox)() : new (require('./chromium').Chromium)();
	}

	/** @param {string} page A file's name, or an address. */
	async open(page, width = 1280, height = 1000) {
		await this.driver.navigate('about:blank');
		await this.driver.resize(width, height);
		await this.driver.navigate(page.startsWith('http:') ? page : `${pathToFileURL(path.resolve('.')).href}/${page}`);
		await this.listen();
	}

	async listen() {
		await this.run(`window.problems = [];
			addEventListener('error', event => problems.push(event.message));
			addEventListener('unhandledrejection', event => problems.push(String(event.reason)))`);
		await this.settle();
	}

	/** @param {string} expression */
	evaluate(expression) {
		return this.driver.evaluate(expression);
	}

	/** @param {string} statements */
	run(statements) {
		return this.evaluate(`(() => { ${statements} })()`);
	}

	/**
	 * Waits until something holds in the page.
	 * @param {string} condition
	 */
	until(condition) {
		return this.evaluate(`new Promise(function look(resolve, reject, tries = ${MOST_TRIES}) {
			if (problems.length || (${condition})) resolve(null);
			else if (tries) setTimeout(look, 10, resolve, reject, tries - 1);
			else reject(new Error('it never happened')); })`);
	}

	/** Waits until the page has all its answers. */
	async settle() {
		await this.until('document.body.getAttribute("aria-busy") !== "true"');
		const problems = await this.evaluate('problems');

		if (problems.length)
			throw new Error(problems.join('\n'));
	}

	async reload() {
		await this.driver.reload();
		await this.listen();
	}

	async back() {
		await this.evaluate('new Promise(resolve => { addEventListener("popstate", () => resolve(null), { once: true }); history.back(); })');
		await this.settle();
	}

	/**
	 * @param {string} selector
	 * @returns {Promise<string[]>}
	 */
	texts(selector) {
		return this.evaluate(`[...document.querySelectorAll(${QUOTED(selector)})].map(each => each.textContent)`);
	}

	/** @param {string} selector */
	async text(selector) {
		return (await this.texts(selector)).join('\n');
	}

	/**
	 * Scrolls to the first element that matches, and has @text if that is given.
	 * @param {string} selector
	 * @returns {Promise<Point & {width: number}>} A point on it, and its width.
	 */
	find(selector, text = '') {
		return this.run(`
			const found = [...document.querySelectorAll(${QUOTED(selector)})]
				.find(each => ${!text} || each.textContent === ${QUOTED(text)});
			if (!found) throw new Error('there is no ' + ${QUOTED(`${selector} ${text}`)});
			(found.closest('.grid') || found).scrollIntoView({ block: 'center' });
			const { x, y, width, height } = found.getBoundingClientRect();
			return { x: x + Math.min(width / 2, 600), y: y + height / 2, width }`);
	}

	/**
	 * @param {Point} from
	 * @param {'mouse' | 'shift' | 'touch'} how
	 */
	async drag(from, across = 0, how = 'mouse') {
		const [x, y] = [from.x, from.y].map(Math.round);

		/* On a slow machine a finger may seem to rest, and the browser then takes the gesture over. */
		do {
			await this.run(`window.ending = '';
				onpointerup = onpointercancel = event => { ending = event.type; }`);
			await this.driver.drag({ x, y }, { x: x + across, y }, how);
			await this.until('ending');
		} while (await this.evaluate('ending') !== 'pointerup');
		await this.settle();
	}

	/** @param {string} selector */
	async click(selector, text = '') {
		await this.run('window.clicked = false; addEventListener("click", () => clicked = true, { once: true })');
		await this.drag(await this.find(selector, text));
		await this.until('clicked');
		await this.settle();
	}

	/** @param {string[]} keys Such as "a", "Enter" or "Shift+ArrowLeft". */
	async press(...keys) {
		for (const key of keys)
			await this.driver.press(key.replace(/^Shift\+/, ''), key.startsWith('Shift+'));
		await this.settle();
	}

	/** @param {string} text */
	async search(text) {
		await this.run('document.getElementById("search").select(); document.getElementById("search").focus()');
		await this.press(...text ? [...text] : ['Backspace']);
	}

	/**
	 * A headless browser has no menus to open.
	 * @param {string} id
	 * @param {string} text
	 */
	async pick(id, text) {
		await this.run(`const list = document.getElementById('${id}');
			list.value = ${QUOTED(text)}; list.dispatchEvent(new Event('change'))`);
		await this.settle();
	}

	/**
	 * What a strip of the timeline has drawn, with each one's place in the window.
	 * @param {string} strip
	 * @param {string} kind
	 * @returns {Promise<(Point & {w: number, tip: string[]})[]>}
	 */
	boxes(strip, kind) {
		return this.run(`const strip = page.timeline.${strip};
			strip.pane.scrollIntoView({ block: 'center' });
			return strip.boxes.filter(box => box.kind === '${kind}').map(box => ({ ...strip.placeOf(box), w: box.w, tip: box.tip() }))`);
	}

	/**
	 * All the rows of a table, by scrolling through it. A cell that has an exact figure gives that.
	 * @param {string} id
	 * @returns {Promise<Object<string, string>[]>} By the columns' titles.
	 */
	rows(id, most = 300) {
		return this.run(`const grid = document.getElementById('${id}'), rows = [], start = grid.scrollTop;
			const titles = [...grid.querySelectorAll('.head > *')].map(each => each.textContent);
			const scroll = top => { grid.scrollTop = top; grid.dispatchEvent(new Event('scroll')); };
			for (let top = 0; top < grid.scrollHeight && rows.length < ${most}; top += grid.clientHeight) {
				scroll(top);
				for (const row of grid.querySelectorAll('.row'))
					rows[row.dataset.index] = Object.fromEntries([...row.children].map((cell, i) =>
						[titles[i], cell.matches('.share') ? cell.title : cell.textContent]));
			}
			scroll(start);
			return rows`);
	}
}

module.exports = { Browser };
