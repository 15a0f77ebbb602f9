// SPDX-License-Identifier: MIT
// Lanes against time on a canvas, which pans and zooms by pointer and keyboard. A scene fills it.

const GUTTER_PIXELS = 104;
const AXIS_PIXELS = 20;
const FLAG_PIXELS = 20;
const FLAG_MIDDLE = AXIS_PIXELS + FLAG_PIXELS / 2;
const LANE_PIXELS = 23;
const TICK_PIXELS = 130;
const NAME_PIXELS = 12;
const CANVAS_FONT = '11.5px system-ui, sans-serif';
const ZOOM_STEP = 1.6;
const WHEEL_PIXELS_A_STEP = 140;
const DRAG_LEAST_PIXELS = 4;
/** So near to something narrow, the pointer is on it. */
const SLACK_PIXELS = 3;

/**
 * @typedef {[begin: number, end: number]} Times
 *
 * @typedef {object} Surface What a scene draws on.
 * @property {CanvasRenderingContext2D} pen
 * @property {Times} view
 * @property {(time: number) => number} x
 * @property {(lane: number) => number} y
 * @property {number} laneHeight
 * @property {number} width
 * @property {(name: string) => string} colour One of the style sheet's.
 *
 * @typedef {{lane: number, time: number, slack: number}} Spot Its lane is -1 above the lanes.
 *
 * @typedef {object} Scene
 * @property {string} label
 * @property {string} unit
 * @property {string[]} lanes
 * @property {string} flags The name of the row between the axis and the lanes.
 * @property {Times} extent
 * @property {(time: number, step: number) => string} tickText
 * @property {(surface: Surface) => void} draw
 * @property {(lane: number) => string} ink The colour of its name, which is bold unless that is 'faint'.
 * @property {(spot: Spot) => Child[]} describe
 * @property {(spot: Spot) => void} choose
 * @property {Record<string, () => void>} keys
 */

const darkness = matchMedia('(prefers-color-scheme: dark)');

/** @type {Map<Look, CanvasPattern>} */
const hatchings = new Map();

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Look} look
 */
function fillOf(pen, look) {
	if (look.isHatched && !hatchings.has(look)) {
		const tile = Object.assign(element('canvas', ''), { width: HATCH_PIXELS, height: HATCH_PIXELS });
		const tilePen = /** @type {CanvasRenderingContext2D} */ (tile.getContext('2d'));

		tilePen.fillStyle = look.colour;
		tilePen.fillRect(0, 0, HATCH_PIXELS, HATCH_PIXELS);
		tilePen.fillStyle = HATCH_COLOUR;
		for (let y = 0; y < HATCH_PIXELS; y++)
			[0, 1].forEach(x => tilePen.fillRect((x + HATCH_PIXELS - y) % HATCH_PIXELS, y, 1, 1));
		hatchings.set(look, /** @type {CanvasPattern} */ (pen.createPattern(tile, 'repeat')));
	}
	return hatchings.get(look) || look.colour;
}

/**
 * Writes the first of some texts that fits in the part of a box that is in sight.
 * @param {Surface} surface
 * @param {string[]} texts
 * @param {{left: number, right: number, middle: number, ink: string, ground?: string}} box
 */
function writeWithin({ pen, width }, texts, { left, right, middle, ink, ground }) {
	const padding = 4, start = Math.max(left, GUTTER_PIXELS) + padding, room = Math.min(right, width) - start - padding;
	const text = room > 2 * NAME_PIXELS && texts.find(item => pen.measureText(item).width <= room);

	if (!text)
		return;
	if (ground) {
		pen.fillStyle = ground;
		pen.fillRect(start - 2, middle - NAME_PIXELS / 2, pen.measureText(text).width + 4, NAME_PIXELS);
	}
	pen.fillStyle = ink;
	pen.fillText(text, start, middle + 0.5);
}

/**
 * @param {Scene} scene
 * @param {Surface} surface
 */
function drawFrame(scene, { pen, view: [begin, end], x, y, laneHeight, width, colour }) {
	const step = roundStep(Math.max((end - begin) * TICK_PIXELS / (width - GUTTER_PIXELS), 1));
	const bottom = y(scene.lanes.length), every = Math.ceil(NAME_PIXELS / laneHeight);

	pen.fillStyle = colour('faint');
	pen.fillText(scene.unit, 0, AXIS_PIXELS / 2);
	pen.fillText(scene.flags, 0, FLAG_MIDDLE);
	for (let time = Math.ceil(begin / step) * step; time < end; time += step) {
		pen.fillStyle = colour('panel');
		pen.fillRect(Math.round(x(time)), 0, 1, bottom);
		pen.fillStyle = colour('faint');
		pen.fillText(scene.tickText(time, step), x(time) + 4, AXIS_PIXELS / 2);
	}
	scene.lanes.forEach((name, lane) => {
		pen.font = `${scene.ink(lane) === 'faint' ? '' : 'bold '}${CANVAS_FONT}`;
		pen.fillStyle = colour(scene.ink(lane));
		if (lane % every === 0)
			pen.fillText(name, 0, y(lane + 0.5), GUTTER_PIXELS - 4);
	});
	pen.font = CANVAS_FONT;
	pen.fillStyle = colour('rule');
	pen.fillRect(0, AXIS_PIXELS - 1, width, 1);
}

/**
 * @param {Scene} scene
 * @param {Times} opening
 * @param {(view: Times) => void} onMove
 */
function lanesPane(scene, opening, onMove) {
	const canvas = element('canvas', '');
	const node = element('div', 'lanes', canvas);
	const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
	const top = AXIS_PIXELS + FLAG_PIXELS;
	const [first, last] = scene.extent;
	let view = fitted(opening), isDue = false;
	/** @type {{x: number, view: Times, hasMoved: boolean} | null} */
	let drag = null;

	/**
	 * @param {Times} wanted
	 * @returns {Times}
	 */
	function fitted([begin, end]) {
		const length = Math.min(Math.max(end - begin, 16), last - first);
		const start = clamp(begin, first, last - length);

		return [start, start + length];
	}

	const laneHeight = () => (node.clientHeight - top) / Math.max(scene.lanes.length, 1);
	const timeOfPixel = () => (view[1] - view[0]) / (node.clientWidth - GUTTER_PIXELS);

	function draw() {
		const width = node.clientWidth, height = laneHeight(), scale = 1 / timeOfPixel(), style = getComputedStyle(node);
		/** @type {Surface} */
		const surface = {
			pen, view, width,
			laneHeight: height,
			x: time => GUTTER_PIXELS + (time - view[0]) * scale,
			y: lane => top + lane * height,
			colour: name => style.getPropertyValue(`--${name}`),
		};

		isDue = false;
		if (width <= GUTTER_PIXELS || !(height > 0))
			return;
		canvas.width = width * devicePixelRatio;
		canvas.height = node.clientHeight * devicePixelRatio;
		pen.scale(devicePixelRatio, devicePixelRatio);
		pen.font = CANVAS_FONT;
		pen.textBaseline = 'middle';
		drawFrame(scene, surface);
		pen.beginPath();
		pen.rect(GUTTER_PIXELS, 0, width, node.clientHeight);
		pen.clip();
		scene.draw(surface);
	}

	function redraw() {
		if (!isDue)
			requestAnimationFrame(draw);
		isDue = true;
	}

	/** @param {Times} wanted */
	function show(wanted) {
		view = fitted(wanted);
		redraw();
		onMove(view);
	}

	/**
	 * @param {number} factor Of the length.
	 * @param {number} fixed The time that stays where it is.
	 */
	function zoom(factor, fixed = (view[0] + view[1]) / 2) {
		const length = fitted([first, first + factor * (view[1] - view[0])])[1] - first;
		const begin = fixed - (fixed - view[0]) * length / (view[1] - view[0]);

		show([begin, begin + length]);
	}

	/** @param {number} time */
	const pan = (time, from = view) => show([from[0] + time, from[1] + time]);
	/** @param {1 | -1} direction */
	const step = direction => pan(direction * (view[1] - view[0]) / 4);

	/**
	 * @param {MouseEvent} event
	 * @returns {Spot}
	 */
	const spotOf = ({ offsetX, offsetY }) => ({
		lane: Math.max(Math.floor((offsetY - top) / laneHeight()), -1),
		time: view[0] + Math.max(offsetX - GUTTER_PIXELS, 0) * timeOfPixel(),
		slack: SLACK_PIXELS * timeOfPixel(),
	});

	canvas.onpointerdown = event => {
		drag = { x: event.clientX, view, hasMoved: false };
		canvas.setPointerCapture(event.pointerId);
	};
	canvas.onpointermove = event => {
		const lines = drag || event.offsetX < GUTTER_PIXELS ? [] : scene.describe(spotOf(event));

		if (drag && (drag.hasMoved || Math.abs(event.clientX - drag.x) >= DRAG_LEAST_PIXELS)) {
			drag.hasMoved = true;
			pan((drag.x - event.clientX) * timeOfPixel(), drag.view);
		}
		if (lines.length)
			showTooltip(event.clientX, event.clientY, ...lines);
		else
			hideTooltip();
	};
	canvas.onpointerup = event => {
		if (drag && !drag.hasMoved)
			scene.choose(spotOf(event));
		drag = null;
	};
	canvas.onpointercancel = () => drag = null;
	canvas.onpointerleave = hideTooltip;
	canvas.addEventListener('wheel', event => {
		event.preventDefault();
		hideTooltip();
		if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
			pan((event.deltaX || event.deltaY) * timeOfPixel());
		else
			zoom(ZOOM_STEP ** (event.deltaY / WHEEL_PIXELS_A_STEP), spotOf(event).time);
	}, { passive: false });
	takeKeys(node, scene.label, { a: () => step(-1), d: () => step(1), ...scene.keys });
	node.setAttribute('role', 'application');
	node.style.setProperty('--wanted', `${top + Math.max(scene.lanes.length, 1) * LANE_PIXELS}px`);
	new ResizeObserver(draw).observe(node);
	darkness.addEventListener('change', redraw);
	return { node, show, zoom, step, redraw, view: () => view, isWhole: () => view[1] - view[0] >= (last - first) * 0.999 };
}

/**
 * Those times with a little on each side.
 * @param {Times} times
 * @returns {Times}
 */
const padded = ([begin, end]) => [begin - (end - begin) / 20, end + (end - begin) / 20];
