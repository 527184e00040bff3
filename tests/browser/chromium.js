/* Drives headless Chromium over its DevTools pipe, so that the tests need no JavaScript packages. */
'use strict';

const { spawn } = require('child_process');
const { once } = require('events');
const path = require('path');

const FLAGS = ['--headless', '--no-sandbox', '--disable-gpu', '--hide-scrollbars', '--disable-dev-shm-usage',
	'--remote-debugging-pipe', '--disable-background-networking', '--disable-component-update',
	'--no-proxy-server', '--disable-features=OverscrollHistoryNavigation',
	'--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', `--user-data-dir=${path.resolve('chromium')}`];

const SHIFT = 8;
/** @type {Object<string, number>} Those that the browser itself acts on. */
const KEYS = { Backspace: 8, Tab: 9, Enter: 13 };

class Chromium {
	constructor() {
		this.process = spawn('chromium', FLAGS, { stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'] });
		/** @type {string[]} */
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
			(method === 'Network.requestWillBeSent' && ![this.url, 'data:'].some(start => params.request.url.startsWith(start))))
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

	async start() {
		const { targetId } = await this.send('Target.createTarget', { url: 'about:blank' });

		this.sessionId = (await this.send('Target.attachToTarget', { targetId, flatten: true })).sessionId;
		for (const domain of ['Page', 'Runtime', 'Log', 'Network'])
			await this.send(`${domain}.enable`);
		await this.send('Emulation.setFocusEmulationEnabled', { enabled: true });
	}

	/**
	 * @param {string} method
	 * @param {object} [params]
	 */
	async load(method, params) {
		const loaded = new Promise(resolve => this.waiting.set('Page.loadEventFired', resolve));

		await this.send(method, params);
		await loaded;
	}

	/** @param {string} url */
	navigate(url) {
		this.url = url.replace(/#.*/, '');
		return this.load('Page.navigate', { url });
	}

	reload() {
		return this.load('Page.reload');
	}

	/**
	 * @param {number} width
	 * @param {number} height
	 */
	resize(width, height) {
		return this.send('Emulation.setDeviceMetricsOverride', { width, height, deviceScaleFactor: 1, mobile: false });
	}

	/** @param {string} expression */
	async evaluate(expression) {
		const { result, exceptionDetails } = await this.send('Runtime.evaluate', { expression, returnByValue: true, awaitPromise: true });

		if (exceptionDetails)
			throw new Error(`${expression}: ${result.description}`);
		return result.value;
	}

	/** @type {import('./browser').Driver['drag']} */
	async drag(from, to, how) {
		const moves = from.x === to.x ? [] : [{ x: (from.x + to.x) / 2, y: to.y }, to];
		/** @type {[string, string, typeof from][]} */
		const steps = [['mousePressed', 'touchStart', from],
			...moves.map(point => /** @type {[string, string, typeof from]} */ (['mouseMoved', 'touchMove', point])),
			['mouseReleased', 'touchEnd', to]];

		for (const [type, touch, point] of steps)
			await (how === 'touch' ?
				this.send('Input.dispatchTouchEvent', { type: touch, touchPoints: touch === 'touchEnd' ? [] : [point] }) :
				this.send('Input.dispatchMouseEvent', { type, ...point, button: 'left', clickCount: 1, modifiers: how === 'shift' ? SHIFT : 0 }));
	}

	/** @type {import('./browser').Driver['press']} */
	async press(key, withShift) {
		const text = key.length === 1 ? key : key === 'Enter' ? '\r' : '';

		for (const type of ['keyDown', 'keyUp'])
			await this.send('Input.dispatchKeyEvent', { type, key, text, windowsVirtualKeyCode: KEYS[key], modifiers: withShift ? SHIFT : 0 });
	}

	async screenshot() {
		return (await this.send('Page.captureScreenshot')).data;
	}

	async close() {
		this.sessionId = undefined;
		this.send('Browser.close');
		await once(this.process, 'exit');
	}
}

module.exports = { Chromium };
