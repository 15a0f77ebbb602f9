// SPDX-License-Identifier: MIT
// Draws a stretch: a lane for each wave and each pipe, trips, late waves, and what is chosen.

/** @typedef {{span: Span, left: number, right: number, filled: number}} SpanBox Its spans fill so many pixels. */

const LABEL_GROUND = 'rgba(255, 255, 255, 0.85)';
/** A box that is wider leaves a gap before the next. */
const SPAN_APART_PIXELS = 6;
const WORK_STATES = new Set(['matrix', 'valu', 'lds', 'vmem', 'scalar']);

/**
 * The spans in sight, on whole pixels. However many there are, a pixel has one box at most.
 * @param {Surface} surface
 * @param {Span[]} spans
 * @returns {SpanBox[]}
 */
function boxesOf({ view, x, width }, spans) {
	/** @type {SpanBox[]} */
	const boxes = [];

	for (let i = spanFrom(spans, view[0]); i < spans.length && spans[i].begin < view[1]; i++) {
		const span = spans[i], last = boxes[boxes.length - 1];
		const from = Math.max(x(span.begin), 0), to = Math.min(x(span.end), width + 1);
		const left = Math.round(from), right = Math.max(Math.round(to), left + 1);

		if (!last || last.right < right) {
			boxes.push({ span, left: last ? Math.max(last.right, left) : left, right, filled: to - from });
			continue;
		}
		last.filled += to - from;
		if (span.end - span.begin > last.span.end - last.span.begin)
			last.span = span;
	}
	return boxes;
}

/**
 * Work fills the lane's height, and all else is lower.
 * @param {string} state
 */
const heightOf = state => WORK_STATES.has(state) ? 0.84 : lookOf(state) === OTHER ? 0.3 : 0.64;

/**
 * @param {Surface} surface
 * @param {SpanBox} box
 * @param {number} middle
 */
function nameSpan(surface, { span: { state, insn }, left, right }, middle) {
	const code = insn ? words(insn.site[0]) : '', name = code.split(' ')[0], { ink, isHatched } = lookOf(state);
	const texts = WORK_STATES.has(state) ? [code, name] : [name && !name.includes(state) ? `${state}: ${name}` : '', state];

	writeWithin(surface, texts.filter(Boolean), { left, right, middle, ink, ground: isHatched ? LABEL_GROUND : '' });
}

/**
 * @param {Surface} surface
 * @param {Span[]} spans
 * @param {number} lane
 * @param {boolean} isPipe Then a pixel is only as tall as the pipe was busy in it.
 */
function drawSpans(surface, spans, lane, isPipe) {
	const { pen, laneHeight } = surface;
	const boxes = boxesOf(surface, spans), middle = surface.y(lane + 0.5);

	// A state at a time, since changing the fill costs more than a box does.
	for (const state of new Set(boxes.map(box => box.span.state))) {
		const height = Math.round(laneHeight * heightOf(state)), top = Math.round(middle - height / 2);
		const own = boxes.filter(box => box.span.state === state);

		pen.fillStyle = fillOf(pen, lookOf(state));
		for (const { left, right, filled } of own) {
			const tall = isPipe ? Math.ceil(height * Math.min(filled, 1)) : height;

			pen.fillRect(left, top + height - tall, right - left - (right - left > SPAN_APART_PIXELS ? 1 : 0), tall);
		}
		for (const box of own.filter(({ left, right }) => height >= NAME_PIXELS && right - left > 3 * NAME_PIXELS))
			nameSpan(surface, box, middle);
	}
}

/**
 * @param {Surface} surface
 * @param {number} time
 * @param {number} bottom
 * @param {number[]} dashes
 */
function drawRule({ pen, x }, time, bottom, dashes) {
	pen.setLineDash(dashes);
	pen.beginPath();
	pen.moveTo(Math.round(x(time)) + 0.5, AXIS_PIXELS);
	pen.lineTo(Math.round(x(time)) + 0.5, bottom);
	pen.stroke();
	pen.setLineDash([]);
}

/**
 * A box around the late wave while the others wait for it, and a flag where it arrives.
 * @param {Surface} surface
 * @param {Stretch} stretch
 * @param {Episode} episode
 * @param {boolean} isChosen
 */
function drawLateWave(surface, { lanes }, { first, last, lane }, isChosen) {
	const { pen, x, y, laneHeight, colour } = surface;
	const [left, right] = [x(first), x(last)];

	if (lane === undefined || right < 0 || left > surface.width || !isChosen && right - left < SPAN_APART_PIXELS)
		return;

	const name = `${lanes[lane].name} is late`;
	const texts = [`${name} by ${plural(last - first, 'cycle')}`, name, 'late'];

	pen.strokeStyle = pen.fillStyle = colour('alarm');
	pen.lineWidth = isChosen ? 2.5 : 1;
	pen.strokeRect(left, y(lane) + 0.5, right - left, laneHeight - 1);
	pen.lineWidth = 1;
	drawRule(surface, last, y(lanes.filter(item => !item.isPipe).length), []);
	pen.globalAlpha = isChosen ? 1 : 0.15;
	pen.fillRect(left, AXIS_PIXELS + 2, right - left, FLAG_PIXELS - 4);
	pen.globalAlpha = 1;
	writeWithin(surface, texts, { left, right, middle: FLAG_MIDDLE, ink: colour(isChosen ? 'card' : 'alarm') });
}

/**
 * @param {Surface} surface
 * @param {Model} model
 * @param {Choice} choice
 */
function drawChoice(surface, { insns }, { insn, site }) {
	const { pen, view, x, y, laneHeight, colour } = surface;
	const load = insn && insns[insn.load - 1];
	/** @param {Insn} item */
	const outline = item =>
		pen.strokeRect(x(item.begin) - 1, y(item.lane) + 1, x(item.end) - x(item.begin) + 2, laneHeight - 2);

	pen.strokeStyle = pen.fillStyle = colour('text');
	for (const other of site ? insns : []) {
		if (other.site === site && other.lane >= 0 && other.end > view[0] && other.begin < view[1])
			pen.fillRect(x(other.begin), y(other.lane + 1) - 2, Math.max(x(other.end) - x(other.begin), 3), 2);
	}
	pen.lineWidth = 2;
	if (insn)
		outline(insn);
	if (!insn || !load || load.lane < 0)
		return;
	// The awaited load has a flag, which lasts until the wait ends.
	const [left, right] = [x(load.end), x(insn.end)];

	outline(load);
	pen.lineWidth = 1;
	drawRule(surface, load.end, y(load.lane), []);
	drawRule(surface, insn.end, y(load.lane), []);
	pen.fillRect(left, AXIS_PIXELS + 2, right - left, FLAG_PIXELS - 4);
	writeWithin(surface, [`from ${words(load.site[0]).split(' ')[0]} to the end of its wait`, 'load'],
		{ left, right, middle: FLAG_MIDDLE, ink: colour('card') });
}

/**
 * @param {Surface} surface
 * @param {Model} model
 * @param {Choice} choice
 */
function drawStretch(surface, model, choice) {
	const { pen, y, colour } = surface;
	const { stretch } = model;
	const bottom = y(stretch.lanes.length), firstPipe = stretch.lanes.findIndex(lane => lane.isPipe);

	if (firstPipe >= 0) {
		pen.fillStyle = colour('panel');
		pen.fillRect(0, y(firstPipe), surface.width, bottom - y(firstPipe));
	}
	model.lanes.forEach((spans, lane) => drawSpans(surface, spans, lane, Boolean(stretch.lanes[lane].isPipe)));
	pen.strokeStyle = colour('text');
	for (const time of stretch.trips)
		drawRule(surface, time, bottom, [4, 4]);
	pen.strokeStyle = pen.fillStyle = colour('alarm');
	for (const time of stretch.losses) {
		drawRule(surface, time, bottom, [2, 2]);
		pen.fillText('data lost', surface.x(time) + 4, FLAG_MIDDLE);
	}
	for (const episode of stretch.episodes)
		drawLateWave(surface, stretch, episode, episode === (choice.insn && choice.insn.episode));
	drawChoice(surface, model, choice);
}
