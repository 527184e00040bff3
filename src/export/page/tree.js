/* Figures from a call tree, by the rules of analysis/stacks/calltree.c. */
'use strict';

/** A tree with the weights of some threads in some time. */
class Stacks {
	/**
	 * @param {Tree} tree
	 * @param {ArrayLike<number>} cells
	 * @param {number} label Of the only thread that counts, or LABEL_ALL.
	 */
	constructor(tree, cells, label, intervals = [{ first: 0, last: cells.length }]) {
		const self = new Float64Array(tree.size), count = new Float64Array(tree.size);

		for (const { first, last } of intervals) {
			for (let at = first; at < last; at += 3) {
				self[cells[at]] += cells[at + 1];
				count[cells[at]] += cells[at + 2];
			}
		}
		/** @type {number[]} */
		this.threads = [];
		for (let node = 1; node < tree.size; node = tree.end[node]) {
			if (label === LABEL_ALL || tree.callee[node] === label)
				this.threads.push(node);
			else
				[self, count].forEach(each => each.fill(0, node, tree.end[node]));
		}
		this.tree = tree;
		this.self = self;
		this.count = count;
		this.total = this.addUp(self.slice());
		this.sum = this.total[0];
	}

	/** @param {Float64Array} weights Each node's own, which become its total. */
	addUp(weights) {
		const { parent, size } = this.tree;

		for (let node = size - 1; node > 0; node--)
			weights[parent[node]] += weights[node];
		return weights;
	}

	/**
	 * Adds nodes up by function. Recursion counts once in a total.
	 * @param {(node: number) => number} [functionOf] The one that a node counts for, or -1.
	 */
	tally(functionOf) {
		const { callee, depth, end, size } = this.tree, functions = sheet.functions.length;
		const [self, total, count, countedTo] = [0, 1, 2, 3].map(() => new Float64Array(functions));

		for (let node = 1; node < size; node = this.total[node] ? node + 1 : end[node]) {
			const index = depth[node] < 2 ? -1 : functionOf ? functionOf(node) : callee[node];

			if (index < 0)
				continue;
			self[index] += this.self[node];
			count[index] += this.count[node];
			if (node >= countedTo[index]) {
				total[index] += this.total[node];
				countedTo[index] = end[node];
			}
		}
		return { self, total, count };
	}

	/** @param {number} index */
	callersOf(index) {
		const { callee, parent } = this.tree;

		return this.tally(node => callee[node] === index ? callee[parent[node]] : -1);
	}

	/** @param {number} index */
	calleesOf(index) {
		const { callee, parent } = this.tree;

		return this.tally(node => callee[parent[node]] === index ? callee[node] : -1);
	}

	/**
	 * Of each node's total, the part that has one of some functions on its stack.
	 * @param {Set<number>} functions
	 */
	within(functions) {
		const inside = nodesWithin(this.tree, functions), weights = this.self.slice();

		for (let node = 0; node < weights.length; node++)
			weights[node] *= inside[node];
		return { inside, total: this.addUp(weights) };
	}
}

/**
 * @param {Tree} tree
 * @param {Set<number>} functions
 * @returns {Uint8Array} 1 for each node that has one of them on its stack.
 */
function nodesWithin({ callee, end, size }, functions) {
	const inside = new Uint8Array(size), wanted = new Uint8Array(sheet.functions.length);

	functions.forEach(index => wanted[index] = 1);
	for (let node = 0; node < size; node = inside[node] ? end[node] : node + 1)
		if (wanted[callee[node]])
			inside.fill(1, node, end[node]);
	return inside;
}

/**
 * A box of the flame graph or a row of a tree: the nodes of all threads that have one path. In an
 * inverted tree, the path starts at the function that ran, and those are the nodes that it holds.
 */
class Branch {
	/**
	 * @param {Stacks} stacks
	 * @param {boolean} isInverted
	 * @param {number} callee
	 * @param {Branch} [parent]
	 */
	constructor(stacks, isInverted, callee, parent) {
		this.stacks = stacks;
		this.isInverted = isInverted;
		this.callee = callee;
		this.parent = parent;
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
		/** @type {number[]} */
		this.nodes = parent ? [] : stacks.threads;
		/** @type {number[]} If it is inverted: the caller of each node at which the path has arrived. */
		this.callers = [];
		this.total = parent ? 0 : stacks.sum;
		this.self = 0;
		this.count = 0;
		/** @type {Branch | undefined} The same path in the baseline. */
		this.before = undefined;
		/** @type {Branch[] | undefined} */
		this.known = undefined;
	}

	/** @param {(callee: number) => Branch} childFor */
	findCallees(childFor) {
		const { tree, total, self, count } = this.stacks;

		for (const above of this.nodes) {
			for (let node = above + 1; node < tree.end[above]; node = tree.end[node]) {
				if (!total[node])
					continue;
				const child = childFor(tree.callee[node]);

				child.nodes.push(node);
				child.total += total[node];
				child.self += self[node];
				child.count += count[node];
			}
		}
	}

	/** @param {(callee: number) => Branch} childFor */
	findCallers(childFor) {
		const { tree, self } = this.stacks;
		/** @type {(node: number, caller: number) => void} */
		const extend = (node, caller) => {
			if (!self[node] || tree.depth[caller] < 2)
				return;
			const child = childFor(tree.callee[caller]);

			child.nodes.push(node);
			child.callers.push(caller);
			child.total += self[node];
			child.self += node === caller ? self[node] : 0;
		};

		for (let node = 0; !this.parent && node < tree.size; node++)
			extend(node, node);
		this.callers.forEach((caller, i) => extend(this.nodes[i], tree.parent[caller]));
	}

	/** @returns {Branch[]} Heaviest first. */
	children() {
		if (this.known)
			return this.known;
		/** @type {Map<number, Branch>} */
		const found = new Map();

		this[this.isInverted ? 'findCallers' : 'findCallees'](callee => {
			const child = found.get(callee) || new Branch(this.stacks, this.isInverted, callee, this);

			found.set(callee, child);
			return child;
		});
		for (const before of this.before ? this.before.children() : [])
			Object.assign(found.get(before.callee) || {}, { before });
		return this.known = [...found.values()].sort((a, b) => b.total - a.total);
	}

	/** @returns {string} What an address calls it. */
	path() {
		return this.parent ? `${this.parent.path()}${this.depth > 1 ? '.' : ''}${this.callee}` : '';
	}

	/**
	 * As far along a path from here as there is a branch.
	 * @param {string} path
	 */
	follow(path) {
		/** @type {Branch} */
		let branch = this;

		for (const callee of path ? path.split('.').map(Number) : []) {
			const child = branch.children().find(each => each.callee === callee);

			if (!child)
				break;
			branch = child;
		}
		return branch;
	}
}
