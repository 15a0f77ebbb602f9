// SPDX-License-Identifier: MIT
// Drives one headless Chromium over its debugging pipe, with a real pointer and real keys.
'use strict';

const { spawn } = require('child_process');
const path = require('path');

const WINDOW = { width: 1400, height: 900 };

class Browser {
	constructor() {
		const options = ['--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-sync',
			'--disable-background-networking', '--disable-component-update', '--remote-debugging-pipe',
			`--user-data-dir=${path.resolve('browser')}`, ...process.getuid() ? [] : ['--no-sandbox']];
		let unread = '';

		this.errors = [];
		this.replies = new Map();
		this.sent = 0;
		this.process = spawn('chromium', [...options, 'about:blank'], { stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'] });
		// Otherwise Node would end with success, once nothing was left to answer it.
		this.process.on('exit', status => {
			if (!this.isClosing)
				throw new Error(`Chromium ended early, with status ${status}`);
		});
		this.process.stdio[4].setEncoding('utf8').on('data', text => {
			const messages = (unread + text).split('\0');

			unread = messages.pop();
			messages.forEach(message => this.receive(JSON.parse(message)));
		});
	}

	receive({ id, method, params, ...reply }) {
		if (method === 'Runtime.exceptionThrown')
			this.errors.push(params.exceptionDetails.exception.description);
		else if (method === 'Log.entryAdded')
			this.errors.push(params.entry.text);
		else if (method === 'Network.requestWillBeSent' && !params.request.url.startsWith('file:'))
			this.errors.push(`a request for ${params.request.url}`);
		else if (this.replies.has(id || method))
			this.replies.get(id || method)(reply);
	}

	async send(method, params = {}) {
		const id = ++this.sent;

		this.process.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.session })}\0`);

		const { error, result } = await new Promise(resolve => this.replies.set(id, resolve));

		if (error)
			throw new Error(`${method}: ${error.message}`);
		return result;
	}

	async start() {
		const { targetId } = await this.send('Target.createTarget', { url: 'about:blank' });

		this.session = (await this.send('Target.attachToTarget', { targetId, flatten: true })).sessionId;
		for (const domain of ['Page', 'Runtime', 'Log', 'Network'])
			await this.send(`${domain}.enable`);
		await this.resize(WINDOW);
		return this;
	}

	resize(size) {
		return this.send('Emulation.setDeviceMetricsOverride', { deviceScaleFactor: 1, mobile: false, ...size });
	}

	async close() {
		const ended = new Promise(resolve => this.process.on('exit', resolve));

		this.isClosing = true;
		this.session = undefined;
		this.send('Browser.close');
		await ended;
	}

	// Loads the file afresh, at the place after its "#".
	async open(file) {
		for (const url of ['about:blank', `file://${path.resolve(file)}`]) {
			const loaded = new Promise(resolve => this.replies.set('Page.loadEventFired', resolve));

			await this.send('Page.navigate', { url });
			await loaded;
		}
		await this.settle();
	}

	// Runs a function in the page, and gives its result.
	async run(code, ...values) {
		const { result, exceptionDetails } = await this.send('Runtime.evaluate',
			{ expression: `(${code})(...${JSON.stringify(values)})`, awaitPromise: true, returnByValue: true });

		if (exceptionDetails)
			throw new Error(exceptionDetails.exception.description);
		return result.value;
	}

	settle() {
		return this.run(() => new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve))));
	}

	// The text that a reader sees in each match, with single spaces.
	texts(selector) {
		return this.run(wanted => [...document.querySelectorAll(wanted)].map(node => node.innerText.replace(/\s+/g, ' ').trim()),
			selector);
	}

	async text(selector) {
		return (await this.texts(selector)).join('\n');
	}

	// Moves the pointer to the first match that holds the text, at fractions of its size.
	async point(selector, { text = '', x = 0.5, y = 0.5 } = {}) {
		const point = await this.run((wanted, words, across, down) => {
			const node = [...document.querySelectorAll(wanted)].find(match => match.textContent.includes(words));

			if (!node)
				throw new Error(`no ${wanted} holds '${words}'`);
			node.scrollIntoView({ block: 'nearest' });

			const box = node.getBoundingClientRect();

			return { x: box.left + across * box.width, y: box.top + down * box.height };
		}, selector, text, x, y);

		await this.send('Input.dispatchMouseEvent', { type: 'mouseMoved', ...point });
		await this.settle();
		return point;
	}

	async click(selector, where) {
		const point = await this.point(selector, where);

		for (const type of ['mousePressed', 'mouseReleased'])
			await this.send('Input.dispatchMouseEvent', { type, button: 'left', clickCount: 1, ...point });
		await this.settle();
	}

	async press(...keys) {
		for (const key of keys) {
			const text = key === 'Enter' ? '\r' : key.length === 1 ? key : undefined;

			for (const type of ['keyDown', 'keyUp'])
				await this.send('Input.dispatchKeyEvent', { type, key, text });
		}
		await this.settle();
	}

	async back() {
		await this.run(() => new Promise(resolve => {
			addEventListener('popstate', () => resolve(), { once: true });
			history.back();
		}));
		await this.settle();
	}
}

module.exports = { Browser };
