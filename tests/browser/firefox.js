/* Drives headless Firefox over Marionette, so that the tests need no JavaScript packages. */
'use strict';

const { spawn } = require('child_process');
const { once } = require('events');
const { mkdirSync, writeFileSync } = require('fs');
const { connect } = require('net');
const path = require('path');

const PREFERENCES = {
	'marionette.port': 0,
	'network.dns.disabled': true,
	'network.proxy.type': 0,
	'network.captive-portal-service.enabled': false,
	'network.connectivity-service.enabled': false,
	'dom.ipc.processPrelaunch.enabled': false,
	'fission.autostart': false,
	'browser.preonboarding.enabled': false,
	'toolkit.cosmeticAnimations.enabled': false,
	'ui.prefersReducedMotion': 1,
};

/** @type {Object<string, string>} As WebDriver numbers them. */
const KEYS = {
	Backspace: '\ue003', Tab: '\ue004', Enter: '\ue006', Shift: '\ue008', Escape: '\ue00c', End: '\ue010',
	ArrowLeft: '\ue012', ArrowUp: '\ue013', ArrowRight: '\ue014', ArrowDown: '\ue015',
};

class Firefox {
	constructor() {
		const profile = path.resolve('firefox');

		mkdirSync(profile, { recursive: true });
		writeFileSync(`${profile}/user.js`, Object.entries(PREFERENCES).map(([key, value]) => `user_pref("${key}", ${value});\n`).join(''));
		this.process = spawn('firefox-esr', ['--headless', '--marionette', '--no-remote', '--profile', profile],
			{ stdio: ['ignore', 'pipe', 'ignore'], env: { ...process.env, HOME: profile } });
		/** @type {string[]} */
		this.complaints = [];
		/** @type {((message: any) => void)[]} Replies come in order. */
		this.waiting = [];
		/** @type {any} */
		this.socket = undefined;
	}

	async start() {
		let output = '', unread = Buffer.alloc(0);
		const port = await new Promise((resolve, reject) => {
			this.process.on('exit', () => reject(new Error(`Firefox ended: ${output}`)));
			this.process.stdout.on('data', (/** @type {string} */ text) => {
				const found = /Listening on port (\d+)\s/.exec(output += text);

				if (found)
					resolve(Number(found[1]));
			});
		});

		/* Each message is its length, a colon, and JSON. The first is a greeting. */
		this.socket = connect(port, '127.0.0.1').setNoDelay().on('error', () => {}).on('data', (/** @type {any} */ bytes) => {
			unread = Buffer.concat([unread, bytes]);
			for (let colon, end; (colon = unread.indexOf(':')) > 0 &&
				(end = colon + 1 + Number(unread.subarray(0, colon))) <= unread.length; unread = unread.subarray(end))
				(this.waiting.shift() || (() => {}))(JSON.parse(unread.subarray(colon + 1, end)));
		});
		await new Promise(resolve => this.waiting.push(resolve));
		await this.send('WebDriver:NewSession', { timeouts: { script: 600000 } });
	}

	/** @param {string} command */
	async send(command, parameters = {}) {
		const text = JSON.stringify([0, 1, command, parameters]);

		this.socket.write(`${Buffer.byteLength(text)}:${text}`);
		const [, , error, result] = await new Promise(resolve => this.waiting.push(resolve));

		if (error)
			throw new Error(`${command} ${JSON.stringify(parameters)}: ${error.message}`);
		return result && result.value;
	}

	/** @param {string} url */
	navigate(url) {
		return this.send('WebDriver:Navigate', { url });
	}

	reload() {
		return this.send('WebDriver:Refresh');
	}

	/**
	 * @param {number} width
	 * @param {number} height
	 */
	resize(width, height) {
		return this.send('WebDriver:SetWindowRect', { width, height });
	}

	/**
	 * Marionette's scripts do not see the page's constants, but one that is added to the page does.
	 * @param {string} expression
	 */
	async evaluate(expression) {
		const json = await this.send('WebDriver:ExecuteScript', {
			script: `const script = Object.assign(document.createElement('script'), { text: arguments[0] });
				window.evaluated = null;
				document.head.appendChild(script).remove();
				return window.evaluated();`,
			args: [`window.evaluated = async () => JSON.stringify([await (${expression})])`],
		});

		return JSON.parse(json)[0];
	}

	/** @type {import('./browser').Driver['drag']} */
	async drag(from, to, how) {
		const moves = from.x === to.x ? [] : [{ x: Math.round((from.x + to.x) / 2), y: to.y }, to];
		const pointer = [{ type: 'pointerMove', ...from }, { type: 'pointerDown', button: 0 },
			...moves.map(point => ({ type: 'pointerMove', duration: 0, ...point })), { type: 'pointerUp', button: 0 }];
		/** @type {(type: string) => Promise<void>} */
		const shift = async type => how === 'shift' &&
			this.send('WebDriver:PerformActions', { actions: [{ type: 'key', id: 'keys', actions: [{ type, value: KEYS.Shift }] }] });
		const pointerType = how === 'touch' ? how : 'mouse';

		await shift('keyDown');
		await this.send('WebDriver:PerformActions', { actions: [{ type: 'pointer', id: pointerType, parameters: { pointerType }, actions: pointer }] });
		await shift('keyUp');
	}

	/** @type {import('./browser').Driver['press']} */
	press(key, withShift) {
		const values = [...withShift ? [KEYS.Shift] : [], KEYS[key] || key];
		const actions = ['keyDown', 'keyUp'].flatMap(type => values.map(value => ({ type, value })));

		return this.send('WebDriver:PerformActions', { actions: [{ type: 'key', id: 'keys', actions }] });
	}

	screenshot() {
		return this.send('WebDriver:TakeScreenshot', { full: false });
	}

	async close() {
		const ended = once(this.process, 'exit');

		this.send('Marionette:Quit', { flags: ['eForceQuit'] });
		await ended;
		this.socket.destroy();
	}
}

module.exports = { Firefox };
