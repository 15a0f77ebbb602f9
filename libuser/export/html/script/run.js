// SPDX-License-Identifier: MIT
// The whole run: the dispatches, and every wave by compute unit. Outlines lead into the stretches.

const SHORT_NAME = 16;

/**
 * The row of each wave slot that was used, by "SIMD.slot".
 * @param {Timeline} timeline
 */
function slotRows({ cus }) {
	const slots = new Map(cus.flatMap(cu => cu.lives.map(([, , , simd, slot]) => [`${simd}.${slot}`, [simd, slot]])));

	return new Map([...slots].sort(([, a], [, b]) => a[0] - b[0] || a[1] - b[1]).map(([name], row) => [name, row]));
}

/**
 * Even the shortest time gets a pixel.
 * @param {Surface} surface
 * @param {Times} times
 * @param {number} top
 * @param {number} height
 */
function fillTimes({ pen, view, x, width }, [begin, end], top, height) {
	const left = Math.max(x(begin), 0), length = Math.min(x(end), width + 1) - left;

	if (end >= view[0] && begin <= view[1])
		pen.fillRect(left, top, Math.max(length > SPAN_APART_PIXELS ? length - 1 : length, 1), height);
}

/**
 * @param {number} time
 * @param {number} slack
 * @returns {(item: [begin: number, length: number, ...rest: unknown[]]) => boolean}
 */
const covers = (time, slack) => ([begin, length]) => time >= begin - slack && time <= begin + length + slack;

/**
 * @param {ComputeUnit} cu
 * @param {number} time
 */
function wavesAt({ lives, levels }, time) {
	const [begin, end, waves] = levels.find(piece => time >= piece[0] && time < piece[1]) || [0, 1, []];

	return waves[Math.floor(waves.length * (time - begin) / (end - begin))] || lives.filter(covers(time, 0)).length;
}

class RunViewer {
	/**
	 * @param {Side} side
	 * @param {Place} place
	 */
	constructor(side, place) {
		const { timeline } = side.capture;

		this.side = side;
		this.place = place;
		this.timeline = timeline;
		this.stretches = stretchesOf(side);
		this.rows = slotRows(timeline);
		this.fullest = timeline.cus.flatMap(cu => cu.levels).reduce((most, piece) => Math.max(most, ...piece[2]), 1);
		/** @type {ReturnType<lanesPane>} */
		this.pane = lanesPane(this.scene(), viewInPlace(side, place) || [timeline.begin, timeline.end],
			view => noteView(side, this.pane.node, view));
		whenShown(() => side.prefix || this.pane.node.focus({ preventScroll: true }));
	}

	/**
	 * @param {Surface} surface
	 * @param {ComputeUnit} cu
	 * @param {number} lane
	 */
	drawUnit(surface, { lives, levels }, lane) {
		const top = surface.y(lane), height = surface.laneHeight - Math.min(surface.laneHeight / 5, 3);
		const each = height / this.rows.size, bottom = top + height;

		for (const [begin, length, , simd, slot] of lives)
			fillTimes(surface, [begin, begin + length], top + each * Number(this.rows.get(`${simd}.${slot}`)), each);
		for (const [begin, end, waves] of levels) {
			const step = (end - begin) / waves.length;

			waves.map(level => height * level / this.fullest).forEach((tall, i) =>
				tall && fillTimes(surface, [begin + i * step, begin + i * step + step], bottom - tall, tall));
		}
	}

	/** @param {Surface} surface */
	draw(surface) {
		const { pen, x, y, colour } = surface;
		const [wide, narrow, ink] = ['chosen', 'link', 'text'].map(colour);

		this.timeline.dispatches.forEach(([begin, length, kernel], i, all) => {
			// A name may run on into the time before the next dispatch.
			const left = x(begin), right = Math.max(x(begin + length), all[i + 1] ? x(all[i + 1][0]) : surface.width);

			if (x(begin + length) < GUTTER_PIXELS || left > surface.width)
				return;
			pen.fillStyle = x(begin + length) - left > NAME_PIXELS ? wide : narrow;
			fillTimes(surface, [begin, begin + length], AXIS_PIXELS + 2, FLAG_PIXELS - 4);
			writeWithin(surface, [words(kernel), `${words(kernel).slice(0, SHORT_NAME)}…`],
				{ left, right, middle: FLAG_MIDDLE, ink });
		});
		pen.fillStyle = colour('plot');
		this.timeline.cus.forEach((cu, lane) => this.drawUnit(surface, cu, lane));
		pen.strokeStyle = ink;
		pen.lineWidth = 2;
		for (const { cu = 0, ns } of this.stretches)
			pen.strokeRect(x(ns[0]) - 1, y(cu) - 1, x(ns[1]) - x(ns[0]) + 2, surface.laneHeight);
	}

	/** @param {Spot} spot */
	stretchAt({ lane, time, slack }) {
		return this.stretches.find(({ cu, ns }) => cu === lane && time >= ns[0] - slack && time <= ns[1] + slack);
	}

	/** @param {Spot} spot */
	describe(spot) {
		const cu = this.timeline.cus[spot.lane], stretch = this.stretchAt(spot);
		const dispatch = this.timeline.dispatches.find(covers(spot.time, spot.slack));
		const kernels = cu && cu.lives.length ? cu.lives.filter(covers(spot.time, 0)) : dispatch ? [dispatch] : [];

		return present([
			stretch && element('b', '', `Click for ${words(stretch.title)}`),
			...new Set(kernels.map(item => words(item[2]))),
			cu && `${cu.name}: ${shortNumber(wavesAt(cu, spot.time))} waves at ${timeText(spot.time, spot.slack)}`,
			!cu && dispatch && dispatch[3] !== undefined && `dispatch ${dispatch[3]}`,
			!cu && dispatch && timeText(dispatch[1]),
		]);
	}

	/** @param {Stretch} stretch */
	enter(stretch) {
		goTo(placeUrl(stretchPlace(this.side, stretch, this.place)));
	}

	/** @param {Spot} spot */
	choose(spot) {
		const stretch = this.stretchAt(spot), dispatch = this.timeline.dispatches.find(covers(spot.time, spot.slack));

		if (stretch)
			this.enter(stretch);
		else if (dispatch)
			this.pane.show(padded([dispatch[0], dispatch[0] + dispatch[1]]));
	}

	/** @param {number} factor Zooming in on a stretch leads into it. */
	zoom(factor) {
		const [begin, end] = this.pane.view();
		const stretch = factor < 1 && this.stretches.find(({ ns }) =>
			ns[0] <= (begin + end) / 2 && (begin + end) / 2 <= ns[1] && (end - begin) * factor <= ns[1] - ns[0]);

		if (stretch)
			this.enter(stretch);
		else
			this.pane.zoom(factor);
	}

	/** @returns {Scene} */
	scene() {
		const { cus, begin, end } = this.timeline;

		return {
			label: 'The whole run; plus and minus zoom, and the arrow keys move',
			unit: 'time',
			flags: 'dispatches',
			lanes: cus.map(cu => cu.name),
			extent: [begin, end],
			tickText: timeText,
			ink: lane => cus[lane].isTraced ? 'text' : 'faint',
			draw: surface => this.draw(surface),
			describe: spot => this.describe(spot),
			choose: spot => this.choose(spot),
			keys: {
				...zoomKeys(factor => this.zoom(factor)),
				ArrowLeft: () => this.pane.step(-1),
				ArrowRight: () => this.pane.step(1),
			},
		};
	}

	/** @param {Kernel | undefined} kernel */
	card(kernel) {
		const { timeline } = this;
		const leftOut = [
			timeline.dispatchesLeftOut > 0 && `${count(timeline.dispatchesLeftOut)} of the shortest dispatches`,
			timeline.cuCount > timeline.cus.length && plural(timeline.cuCount - timeline.cus.length, 'compute unit'),
			timeline.cus.some(cu => cu.levels.length) && 'single waves, so a lane gives only their number',
			timeline.stretchesLeftOut > 0 && `${count(timeline.stretchesLeftOut)} more stretches`,
		].filter(Boolean);

		return element('section', 'card run',
			timelineBar(this.side, kernel, this.place, undefined, ...zoomButtons(factor => this.zoom(factor))),
			this.pane.node,
			note(this.stretches.length ? 'Click a dispatch to zoom to it, or an outline for its single instructions' :
				`No instructions: ${words(timeline.whyNoStretch) || 'they did not fit in this page'}`),
			leftOut.length > 0 && note(`Left out: ${leftOut.join('; ')}. "sqtrace report --tui" goes further`));
	}
}
