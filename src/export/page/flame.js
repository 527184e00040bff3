/* The flame graph: callers above callees, each as wide as its share. */
'use strict';

const BOX_HEIGHT = 20, LEAST_BOX = 3; // Pixels.

/**
 * Red for what has grown, and blue for what has shrunk.
 * @param {number} after
 * @param {number} before
 */
function changeColour(after, before) {
	const change = Math.abs(after - before) / Math.max(after, before);

	return `hsl(${after > before ? 4 : 212} ${Math.sqrt(change) * 95}% ${palette.lightness + 6 - 10 * change}%)`;
}

/** @param {Branch} branch */
function totalBefore(branch) {
	return branch.before ? branch.before.total : 0;
}

class FlameGraph {
	/** @param {Scope} scope */
	constructor(scope) {
		this.element = byId('flame');
		this.scope = scope;
		this.focus = scope.roots[0];
		/** The box that the keyboard is at. */
		this.cursor = this.focus;
		/** @type {Map<Branch, HTMLElement>} */
		this.boxes = new Map();
		/** @type {WeakMap<EventTarget, Branch>} */
		this.branches = new WeakMap();
		this.drawBoxes = remembered(() => this.addBoxes());
		this.findWithin = remembered(/** @type {(of: Scope, matches: Set<number>) => ReturnType<Stacks['within']>} */
			(of, matches) => of.stacks.within(matches));

		this.element.onclick = event => this.zoom(this.branches.get(event.target || this.element));
		this.element.onpointermove = event => showTip(event, this.describe(this.branches.get(event.target || this.element)));
		this.element.onpointerleave = this.element.onblur = hideTip;
		this.element.onkeydown = event => this.press(event);
		byId('flame-reset').onclick = () => state.change({ zoom: '' });
		byId('flame-invert').onclick = () => state.change({ flame: state.now.flame ? '' : 'inverted', zoom: '' });
	}

	/** @param {Branch} [branch] */
	zoom(branch) {
		if (branch)
			state.change({ zoom: branch.path(), ...choiceOf(branch.callee) });
	}

	/** @param {Branch} [branch] */
	describe(branch) {
		return !branch ? [] : [
			sheet.wholeName(branch.callee), `${formatWeight(branch.total)}, ${this.scope.share(branch.total)}`,
			this.scope.before ? `${formatChange(branch.total - totalBefore(branch))} against the baseline` : '',
			imageOf(branch.callee),
		].filter(Boolean);
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const { cursor } = this, drawn = [...this.boxes.keys()];
		const level = drawn.filter(branch => branch.depth === cursor.depth), at = level.indexOf(cursor);

		dispatchKey(event, {
			ArrowUp: () => this.moveTo(cursor.parent),
			ArrowDown: () => this.moveTo(drawn.find(branch => branch.parent === cursor)),
			ArrowLeft: () => this.moveTo(level[at - 1]),
			ArrowRight: () => this.moveTo(level[at + 1]),
			Enter: () => this.zoom(cursor),
			Escape: () => state.change({ zoom: '' }),
		});
	}

	/** @param {Branch} [branch] */
	moveTo(branch) {
		const box = branch && this.boxes.get(branch);

		if (!branch || !box)
			return;
		this.cursor = branch;
		this.mark();
		box.scrollIntoView({ block: 'nearest' });
		const { left, top } = box.getBoundingClientRect();

		announce(left, top + 6, this.describe(branch));
	}

	/**
	 * @param {Branch} branch
	 * @param {number} left In weight, from the start of the focus.
	 * @param {number} width Likewise.
	 * @param {number} pixel The weight that one stands for.
	 */
	addBox(branch, left, width, pixel) {
		const box = add(this.element, 'div', '', width > 28 * pixel ? functionLabel(branch.callee, width / pixel) : '');
		const all = this.focus.total || 1;

		box.style.cssText = `left:${100 * left / all}%;width:${100 * width / all}%;top:${BOX_HEIGHT * branch.depth}px;` +
			`background-color:${this.scope.before ? changeColour(branch.total, totalBefore(branch)) : functionColour(branch.callee)}`;
		box.classList.toggle('inlined', Boolean(inlinedMark(branch.callee)));
		box.classList.toggle('outer', branch.depth < this.focus.depth || !branch.parent);
		box.classList.toggle('left-out', branch.callee === sheet.leftOutLabel);
		this.boxes.set(branch, box);
		this.branches.set(box, branch);
	}

	/**
	 * @param {Branch} branch
	 * @param {number} left
	 * @param {number} pixel
	 * @returns {number} The greatest depth drawn.
	 */
	addTree(branch, left, pixel) {
		let deepest = branch.depth;

		this.addBox(branch, left, branch.total, pixel);
		for (const child of branch.children().filter(each => each.total >= LEAST_BOX * pixel)) {
			deepest = Math.max(deepest, this.addTree(child, left, pixel));
			left += child.total;
		}
		return deepest;
	}

	addBoxes() {
		const { focus, element } = this, pixel = focus.total / element.clientWidth;

		element.replaceChildren();
		this.boxes.clear();
		for (let branch = focus.parent; branch; branch = branch.parent)
			this.addBox(branch, 0, focus.total, pixel);
		element.style.height = `${BOX_HEIGHT * (this.addTree(focus, 0, pixel) + 1)}px`;
		/** @type {HTMLElement} */ (element.parentElement).scrollTop = BOX_HEIGHT * (focus.depth - 3);
		this.cursor = focus;
	}

	/** @param {Set<number>} [matches] */
	mark(matches = searchMatches()) {
		const chosen = state.chosen();

		this.element.classList.toggle('searching', Boolean(matches));
		for (const [branch, box] of this.boxes) {
			box.classList.toggle('match', Boolean(matches && matches.has(branch.callee)));
			box.classList.toggle('chosen', branch.callee === chosen);
			box.classList.toggle('cursor', branch === this.cursor);
		}
	}

	/** @param {Set<number>} matches */
	describeMatches(matches) {
		const { inside, total } = this.findWithin(this.scope, matches), { focus, scope } = this;
		const inFocus = focus.nodes.reduce((sum, node) =>
			sum + (focus.isInverted ? inside[node] * scope.stacks.self[node] : total[node]), 0);

		if (!total[0])
			return matches.size ? 'Nothing that matches ran here' : 'No function has that in its name';
		return `${scope.share(total[0])} matched${focus.parent ? `, ${formatShare(inFocus, focus.total)} of the zoomed part` : ''}`;
	}

	/** @param {Scope} scope */
	draw(scope) {
		const matches = searchMatches();

		this.scope = scope;
		this.focus = scope.roots[Number(Boolean(state.now.flame))].follow(state.now.zoom);
		this.drawBoxes(this.focus, palette, this.element.clientWidth);
		this.mark(matches);
		drawLegend(Boolean(scope.before));
		enable('flame-reset', Boolean(this.focus.parent));
		byId('flame-invert').setAttribute('aria-pressed', String(this.focus.isInverted));
		byId('matched').textContent = matches ? this.describeMatches(matches) : '';
	}
}
