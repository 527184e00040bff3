/* The summary and the loss account, which are the whole sheet's. */
'use strict';

function drawSummary() {
	/** @type {Object<string, (value: number) => string>} */
	const formats = {
		time: formatTime,
		bytes: value => formatScaled(value, ['bytes', 'kB', 'MB', 'GB']),
	};

	document.title = `${sheet.about.title} · Sightline`;
	byId('title').textContent = sheet.about.title;
	byId('source').textContent = sheet.about.source;
	byId('statement').className = sheet.about.verdict;
	byId('statement').replaceChildren();
	add(byId('statement'), 'strong', '', `The capture is ${sheet.about.statement.replace(/:.*/, '')}`);
	byId('statement').append(`${sheet.about.statement.replace(/^[^:]*/, '')}.`);
	byId('facts').replaceChildren();
	for (const [label, value, form, note] of sheet.about.facts) {
		const tile = add(byId('facts'), 'div');
		const verdict = form !== 'loss' ? '' : value ? 'bad' : 'good';

		add(tile, 'dt', '', label);
		add(tile, 'dd', `value ${verdict}`, (formats[form] || formatCount)(value));
		add(tile, 'dd', 'quiet', note);
	}
}

/* Against a partial capture, a change may be only what that lacks. */
function drawBaseline() {
	const baseline = report.baselineOf(sheet), line = byId('baseline');

	line.hidden = !baseline;
	if (!baseline)
		return;
	const [after, before] = [sheet, baseline].map(each => each.about.facts[0][1]);

	line.className = baseline.about.verdict;
	line.replaceChildren();
	add(line, 'strong', '', `${formatChange(after - before)} ${sheet.about.unit}, ` +
		`${after > before ? '+' : ''}${formatShare(after - before, before)}`);
	line.append(` against the baseline ${baseline.about.title}, which has ${formatCount(before)} ${baseline.about.unit}. ` +
		`${baseline.about.source}. It is ${baseline.about.statement}.`);
}

function drawLosses() {
	const [tone, words] = {
		whole: ['good', 'Nothing is missing'],
		partial: ['partial', 'This is only part of the run'],
		loss: ['bad', 'More ran than is counted here'],
	}[sheet.about.verdict];

	['verdict', 'losses', 'notes'].forEach(id => byId(id).replaceChildren());
	add(byId('verdict'), 'span', tone, words);
	for (const [label, count, meaning] of sheet.about.losses) {
		const row = add(byId('losses'), 'tr');

		add(row, 'td', '', label);
		add(row, 'td', count ? 'number bad' : 'number', formatCount(count));
		add(row, 'td', 'quiet', meaning);
	}
	sheet.about.notes.forEach(note => add(byId('notes'), 'li', '', note));
}

/** @param {boolean} isCompared */
function drawLegend(isCompared) {
	byId('legend').replaceChildren();
	(isCompared ? ['less than the baseline', 'more'] : sheet.about.images.slice(0, 5)).forEach((name, i) => {
		const entry = add(byId('legend'), 'li');

		add(entry, 'span', 'swatch').style.background = isCompared ? changeColour(i, 1 - i) : colour(i);
		entry.append(name);
	});
}
