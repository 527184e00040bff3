/* The flame graph: callers above callees, each as wide as its share. */
'use strict';

/**
 * @typedef {object} FlameNode
 * @property {number} callee
 * @property {number} total
 * @property {number} depth
 * @property {FlameNode[]} children
 * @property {FlameNode} [parent]
 */

class FlameGraph {
	/** @param {(index: number) => void} onChoose */
	constructor(onChoose) {
		this.element = byId('flame');
		this.root = FlameGraph.build();
		this.focus = this.root;
		/** @type {Set<number> | null} */
		this.matches = null;
		/** @type {WeakMap<EventTarget, FlameNode>} */
		this.nodes = new WeakMap();

		this.element.onclick = event => {
			const node = this.nodeAt(event);

			if (!node)
				return;
			this.zoom(node);
			onChoose(node.callee);
		};
		this.element.onmousemove = event => showTip(event, this.describe(this.nodeAt(event)));
		this.element.onmouseleave = event => showTip(event, []);
		byId('flame-reset').onclick = () => this.zoom(this.root);
	}

	static build() {
		/** @type {FlameNode[]} */
		const path = [];

		for (const [depth, callee, total] of report.tree) {
			path[depth] = { callee, total, depth, children: [], parent: path[depth - 1] };
			if (depth)
				path[depth - 1].children.push(path[depth]);
		}
		return path[0].children.length === 1 ? path[0].children[0] : path[0];
	}

	/** @param {MouseEvent} event */
	nodeAt(event) {
		return this.nodes.get(event.target || this.element);
	}

	/** @param {FlameNode} [node] */
	describe(node) {
		if (!node)
			return [];
		const [, image] = report.functions[node.callee];

		return [wholeName(node.callee), `${formatCount(node.total)} ${report.unit}, ${formatShare(node.total)}`,
			report.images[image] || ''];
	}

	/** @param {FlameNode} node */
	zoom(node) {
		this.focus = node;
		enable('flame-reset', node !== this.root);
		this.draw();
	}

	/** @param {Set<number> | null} matches */
	highlight(matches) {
		/** @type {(node: FlameNode) => number} */
		const weigh = node => matches && matches.has(node.callee) ? node.total :
			node.children.reduce((sum, child) => sum + weigh(child), 0);

		this.matches = matches;
		this.element.classList.toggle('searching', Boolean(matches));
		byId('matched').textContent = matches ? `${formatShare(weigh(this.root))} matched` : '';
		this.draw();
	}

	/**
	 * @param {FlameNode} node
	 * @param {number} left In the report's unit, from the start of the focus.
	 */
	addBox(node, left, width = node.total) {
		const box = add(this.element, 'div');

		box.style.left = `${100 * left / this.focus.total}%`;
		box.style.width = `${100 * width / this.focus.total}%`;
		box.style.top = `${20 * (node.depth - this.root.depth)}px`;
		box.style.background = functionColour(node.callee);
		box.classList.toggle('inlined', Boolean(inlinedMark(node.callee)));
		box.classList.toggle('outer', node.depth < this.focus.depth || node === this.root);
		box.classList.toggle('match', Boolean(this.matches && this.matches.has(node.callee)));
		this.nodes.set(box, node);
		return box;
	}

	/**
	 * @param {FlameNode} node
	 * @param {number} left
	 * @param {number} pixel How much of the report's unit one stands for.
	 * @returns {number} The greatest depth drawn.
	 */
	addTree(node, left, pixel) {
		const box = this.addBox(node, left);
		let deepest = node.depth;

		if (node.total > 28 * pixel)
			box.textContent = functionLabel(node.callee, node.total / pixel);
		for (const child of node.children) {
			if (child.total >= 2 * pixel)
				deepest = Math.max(deepest, this.addTree(child, left, pixel));
			left += child.total;
		}
		return deepest;
	}

	draw() {
		const pixel = this.focus.total / this.element.clientWidth;

		this.element.replaceChildren();
		for (let node = this.focus.parent; node && node.depth >= this.root.depth; node = node.parent)
			this.addBox(node, 0, this.focus.total).textContent =
				functionLabel(node.callee, this.element.clientWidth);
		const deepest = this.addTree(this.focus, 0, pixel);

		this.element.style.height = `${20 * (deepest - this.root.depth + 1)}px`;
	}
}
