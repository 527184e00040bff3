/* A table that builds only the rows in sight, so that its length costs nothing. */
'use strict';

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} kind Its cells' class, which gives their width.
 * @property {number} [width] In pixels, in place of that.
 * @property {string} [meaning]
 * @property {() => void} [sort]
 * @property {string} [order] As aria-sort has it.
 *
 * @typedef {object} Rows
 * @property {Column[]} columns
 * @property {number} count
 * @property {(row: HTMLElement, cells: HTMLElement[], index: number) => void} fill
 * @property {string} empty Why there are none, if so.
 * @property {(index: number) => void} [choose]
 * @property {(index: number, open?: boolean) => void} [fold] Unless told which way, the other.
 * @property {boolean} [isCode]
 */

const SPARE_ROWS = 4;

class Grid {
	/** @param {string} id */
	constructor(id) {
		this.element = byId(id);
		this.head = add(this.element, 'div', 'head');
		this.body = add(this.element, 'div', 'body');
		/** @type {Rows} */
		this.rows = { columns: [], count: 0, fill: () => {}, empty: '' };
		/** The row that the keyboard is at. */
		this.cursor = 0;
		this.drawnAt = 0;

		this.head.setAttribute('role', 'row');
		this.element.onscroll = () => this.element.scrollTop !== this.drawnAt && this.draw();
		this.element.onkeydown = event => this.press(event);
		this.body.onclick = event => this.click(/** @type {HTMLElement} */ (event.target));
	}

	rowHeight() {
		return this.rows.isCode ? 19 : 27;
	}

	/** @param {HTMLElement} target */
	click(target) {
		const row = /** @type {HTMLElement | null} */ (target.closest('.row')), { choose, fold } = this.rows;

		if (!row)
			return;
		this.cursor = Number(row.dataset.index);
		if (fold && target.classList.contains('twist'))
			fold(this.cursor);
		else if (choose)
			choose(this.cursor);
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const { choose, fold, count } = this.rows, page = Math.floor(this.element.clientHeight / this.rowHeight()) - 2;
		/** @type {(by: number) => () => void} */
		const move = by => () => this.reveal(Math.max(Math.min(this.cursor + by, count - 1), 0));

		if (count && choose && event.target === this.element)
			dispatchKey(event, {
				ArrowUp: move(-1), ArrowDown: move(1), PageUp: move(-page), PageDown: move(page),
				Home: move(-count), End: move(count), Enter: () => choose(this.cursor),
				...fold && { ArrowLeft: () => fold(this.cursor, false), ArrowRight: () => fold(this.cursor, true) },
			});
	}

	/** @param {Column[]} columns */
	drawHead(columns) {
		const focused = [...this.head.children].findIndex(each => each.contains(document.activeElement));

		this.head.replaceChildren();
		columns.forEach(({ title, kind, width, meaning, sort, order }, i) => {
			const heading = add(this.head, 'span', kind), label = add(heading, sort ? 'button' : 'span', '', title);

			heading.setAttribute('role', 'columnheader');
			heading.style.width = width ? `${width}px` : '';
			heading.title = meaning || '';
			label.onclick = sort || null;
			if (order)
				heading.setAttribute('aria-sort', order);
			if (i === focused)
				label.focus();
		});
	}

	/**
	 * @param {Rows} rows
	 * @param {number} at A row to reveal, or -1.
	 */
	show(rows, at = -1) {
		this.rows = rows;
		this.cursor = Math.max(Math.min(this.cursor, rows.count - 1), 0);
		this.body.replaceChildren();
		this.body.style.paddingTop = '';
		this.element.classList.toggle('code', Boolean(rows.isCode));
		this.element.classList.toggle('choosing', Boolean(rows.choose));
		this.element.setAttribute('role', rows.fold ? 'treegrid' : 'grid');
		this.element.setAttribute('aria-rowcount', String(rows.count + 1));
		this.body.style.height = rows.count ? `${rows.count * this.rowHeight()}px` : '';
		this.element.classList.toggle('loose', rows.columns.some(column => /nested|text/.test(column.kind)));
		this.element.classList.toggle('broad', rows.columns.some(column => /wide/.test(column.kind)));
		this.drawHead(rows.count ? rows.columns : []);
		if (at < 0)
			this.draw();
		else
			this.reveal(at);
	}

	/**
	 * Puts the cursor on a row, and scrolls to that if it is out of sight.
	 * @param {number} index
	 */
	reveal(index) {
		const { element } = this, top = index * this.rowHeight(), room = element.clientHeight - this.head.offsetHeight;

		this.cursor = index;
		if (top < element.scrollTop || top + this.rowHeight() > element.scrollTop + room)
			element.scrollTop = top - room / 3;
		this.draw();
	}

	draw() {
		const { columns, count, fill, empty } = this.rows, height = this.rowHeight();
		const first = Math.max(Math.floor((this.drawnAt = this.element.scrollTop) / height) - SPARE_ROWS, 0);
		const end = Math.min(first + Math.ceil(this.element.clientHeight / height) + 2 * SPARE_ROWS, count);

		this.body.replaceChildren();
		this.body.style.paddingTop = `${first * height}px`;
		if (!count)
			add(this.body, 'p', 'empty', empty);
		for (let index = first; index < end; index++) {
			const row = add(this.body, 'div', index === this.cursor ? 'row cursor' : 'row');
			const cells = columns.map(column => add(row, 'span', column.kind));

			row.id = `${this.element.id}-${index}`;
			row.dataset.index = String(index);
			row.setAttribute('role', 'row');
			row.setAttribute('aria-rowindex', String(index + 2));
			cells.forEach((cell, i) => {
				cell.setAttribute('role', 'gridcell');
				cell.style.width = columns[i].width ? `${columns[i].width}px` : '';
			});
			fill(row, cells, index);
		}
		this.element.setAttribute('aria-activedescendant', `${this.element.id}-${this.cursor}`);
	}
}

/**
 * @param {HTMLElement} row
 * @param {HTMLElement} cell
 * @param {number} index
 */
function fillName(row, cell, index) {
	add(cell, 'span', 'swatch').style.background = functionColour(index);
	cell.append(sheet.functions[index][0]);
	add(cell, 'span', 'quiet', inlinedMark(index));
	cell.title = sheet.wholeName(index);
	row.setAttribute('aria-selected', String(index === state.chosen()));
}

/**
 * @param {HTMLElement} cell
 * @param {number} weight
 * @param {number} whole
 */
function fillShare(cell, weight, whole) {
	cell.textContent = formatShare(weight, whole);
	cell.style.setProperty('--share', cell.textContent);
	cell.title = formatWeight(weight);
}

/**
 * @param {HTMLElement} cell
 * @param {number} change
 */
function fillChange(cell, change) {
	cell.textContent = formatChange(change);
	cell.classList.add(change > 0 ? 'bad' : change < 0 ? 'good' : 'quiet');
}
