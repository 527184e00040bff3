/* The board's CoreSight devices, with tracers on the left and sinks on the right. */
'use strict';

const DEVICE = { width: 96, height: 38, across: 122, down: 48 };

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {Object<string, string | number>} attributes
 */
function addShape(parent, tag, attributes, text = '') {
	const shape = document.createElementNS(byId('topology').namespaceURI, tag);

	for (const [name, value] of Object.entries(attributes))
		shape.setAttribute(name, String(value));
	shape.textContent = text;
	return parent.appendChild(shape);
}

/** Puts each device to the right of its inputs, and level with their middle if there is room. */
function placeDevices() {
	/** @type {number[][]} */
	const inputs = report.devices.map(() => []);
	/** @type {{x: number, y: number}[]} */
	const places = [];
	/** @type {number[]} */
	const nextFree = [];

	/** @type {(index: number) => {x: number, y: number}} */
	const place = index => {
		if (places[index])
			return places[index];
		places[index] = { x: 0, y: 0 }; // Ends the recursion, should there be a cycle.
		const before = inputs[index].map(place);
		const x = before.reduce((most, input) => Math.max(most, input.x + DEVICE.across), 0);
		const middle = before.reduce((sum, input) => sum + input.y / before.length, 0);
		const y = Math.max(middle, nextFree[x / DEVICE.across] || 0);

		nextFree[x / DEVICE.across] = y + DEVICE.down;
		return places[index] = { x, y };
	};

	report.devices.forEach((device, index) => device.outputs.forEach(to => inputs[to].push(index)));
	return report.devices.map((_, index) => place(index));
}

/** The devices that trace from the CPUs that ran can reach. */
function findUsed() {
	const cpus = new Set(sheet.onCpu.map(turn => turn.cpu));
	const used = new Set([...report.devices.keys()].filter(index =>
		report.devices[index].cpu >= 0 && cpus.has(report.devices[index].cpu)));

	for (const index of used)
		report.devices[index].outputs.forEach(to => used.add(to));
	return used;
}

function drawTopology() {
	const picture = byId('topology'), places = placeDevices(), used = findUsed();
	const width = places.reduce((most, { x }) => Math.max(most, x), 0) + DEVICE.width + 2;
	const height = places.reduce((most, { y }) => Math.max(most, y), 0) + DEVICE.height + 2;

	byId('topology-card').hidden = !places.length;
	picture.setAttribute('viewBox', `-1 -1 ${width} ${height}`);
	picture.style.maxWidth = `${width}px`;
	report.devices.forEach(({ name, kind, cpu, outputs }, index) => {
		const { x, y } = places[index], right = x + DEVICE.width, middle = DEVICE.height / 2;

		for (const to of outputs) {
			const end = places[to], bend = (right + end.x) / 2;

			addShape(picture, 'path', {
				d: `M${right} ${y + middle}C${bend} ${y + middle} ${bend} ${end.y + middle} ${end.x} ${end.y + middle}`,
				class: used.has(index) ? 'used' : '',
			});
		}
		const group = addShape(picture, 'g', { transform: `translate(${x} ${y})`, class: used.has(index) ? 'used' : '' });

		addShape(group, 'rect', { width: DEVICE.width, height: DEVICE.height, rx: 8 });
		addShape(group, 'text', { x: DEVICE.width / 2, y: 16 }, name);
		addShape(group, 'text', { x: DEVICE.width / 2, y: 30 }, cpu < 0 ? kind : `${kind}, CPU ${cpu}`);
	});
}
