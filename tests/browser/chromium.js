/* Drives headless Chromium over its DevTools pipe, so that the tests need no JavaScript packages. */
'use strict';

const { spawn } = require('child_process');
const { once } = require('events');
const path = require('path');
const { pathToFileURL } = require('url');

const FLAGS = ['--headless', '--no-sandbox', '--disable-gpu', '--hide-scrollbars', '--disable-dev-shm-usage',
	'--remote-debugging-pipe', '--disable-background-networking', '--disable-component-update',
	'--host-resolver-rules=MAP * ~NOTFOUND', `--user-data-dir=${path.resolve('chromium')}`];

class Browser {
	constructor() {
		this.process = spawn('chromium', FLAGS, { stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'] });
		/** @type {string[]} What a quiet, self-contained page never causes. */
		this.complaints = [];
		/** @type {Map<number | string, (message: any) => void>} By command number or event name. */
		this.waiting = new Map();
		this.commands = 0;
		this.sessionId = undefined;
		this.url = '';

		let unread = '';
		this.process.stdio[4].setEncoding('utf8').on('data', (/** @type {string} */ text) => {
			const messages = (unread + text).split('\0');

			unread = messages.pop() || '';
			messages.forEach(message => this.receive(JSON.parse(message)));
		});
	}

	/** @param {{id?: number, method: string, params: any}} message */
	receive(message) {
		const { id, method, params } = message, waiter = this.waiting.get(id || method);

		if (waiter)
			waiter(message);
		if (/exceptionThrown|consoleAPICalled|entryAdded|DialogOpening/.test(method) ||
			(method === 'Network.requestWillBeSent' && params.request.url !== this.url))
			this.complaints.push(JSON.stringify(message));
	}

	/** @param {string} method */
	async send(method, params = {}) {
		const id = ++this.commands;

		this.process.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.sessionId })}\0`);
		const { result, error } = await new Promise(resolve => this.waiting.set(id, resolve));

		if (error)
			throw new Error(`${method}: ${error.message}`);
		return result;
	}

	/** @param {string} file */
	async open(file, height = 1000) {
		const { targetId } = await this.send('Target.createTarget', { url: 'about:blank' });

		this.sessionId = (await this.send('Target.attachToTarget', { targetId, flatten: true })).sessionId;
		for (const domain of ['Page', 'Runtime', 'Log', 'Network'])
			await this.send(`${domain}.enable`);
		await this.send('Emulation.setDeviceMetricsOverride',
			{ width: 1280, height, deviceScaleFactor: 1, mobile: false });
		const loaded = new Promise(resolve => this.waiting.set('Page.loadEventFired', resolve));

		this.url = pathToFileURL(file).href;
		await this.send('Page.navigate', { url: this.url });
		await loaded;
	}

	/** @param {string} expression */
	async evaluate(expression) {
		const { result, exceptionDetails } = await this.send('Runtime.evaluate', { expression, returnByValue: true });

		if (exceptionDetails)
			throw new Error(`${expression}: ${result.description}`);
		return result.value;
	}

	/**
	 * @param {string} selector
	 * @returns {Promise<string[]>}
	 */
	texts(selector) {
		return this.evaluate(`[...document.querySelectorAll('${selector}')].map(each => each.textContent)`);
	}

	/**
	 * Scrolls to the first element that matches, and whose text starts with @text.
	 * @param {string} selector
	 * @returns {Promise<{x: number, y: number, width: number}>} Its middle, and its width.
	 */
	find(selector, text = '') {
		return this.evaluate(`{
			const found = [...document.querySelectorAll('${selector}')]
				.find(each => each.textContent.startsWith(${JSON.stringify(text)}));
			found.scrollIntoView({ block: 'center' });
			const { x, y, width, height } = found.getBoundingClientRect();
			({ x: x + width / 2, y: y + height / 2, width }) }`);
	}

	/** @param {string} selector */
	async click(selector, text = '', drag = 0) {
		const { x, y } = await this.find(selector, text);

		for (const [type, by] of Object.entries({ mousePressed: 0, mouseMoved: drag, mouseReleased: drag }))
			await this.send('Input.dispatchMouseEvent', { type, x: x + by, y, button: 'left', clickCount: 1 });
	}

	async close() {
		this.sessionId = undefined;
		this.send('Browser.close');
		await once(this.process, 'exit');
	}
}

module.exports = { Browser };
