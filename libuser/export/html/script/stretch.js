// SPDX-License-Identifier: MIT
// A stretch's instructions and spans, and the ways from one instruction to another.

/**
 * @typedef {{begin: number, end: number, state: string, insn: Insn | undefined}} Span
 *
 * @typedef {object} Insn
 * @property {number} number
 * @property {Site} site
 * @property {Words} explanation
 * @property {number} load Its number, or 0.
 * @property {Episode | undefined} episode
 * @property {number} lane -1 if none of its time lies in the stretch.
 * @property {number} begin
 * @property {number} end
 * @property {Span} [longest]
 *
 * @typedef {{stretch: Stretch, lanes: Span[][], insns: Insn[], states: Set<string>}} Model
 * @typedef {{insn?: Insn, site?: Site}} Choice All runs of the site are marked.
 */

/** @type {Map<Stretch, Model>} */
const models = new Map();

/** @param {Stretch} stretch */
function buildModel(stretch) {
	/** @type {Insn[]} */
	const insns = stretch.insns.map(([site, explanation, load = 0, episode = -1], i) => ({
		number: i + 1, site: stretch.sites[site], explanation, load, episode: stretch.episodes[episode],
		lane: -1, begin: 0, end: 0,
	}));
	const states = new Set();
	const lanes = stretch.lanes.map(({ spans: numbers, isPipe }, lane) => {
		const spans = [];

		for (let i = 0, time = stretch.cycles[0]; i < numbers.length; i += 4) {
			const insn = insns[numbers[i + 3] - 1], begin = time + numbers[i];
			const span = { begin, end: time = begin + numbers[i + 1], state: data.states[numbers[i + 2]][0], insn };

			spans.push(span);
			states.add(span.state);
			if (!insn || isPipe)
				continue;
			if (!insn.longest || span.end - begin > insn.longest.end - insn.longest.begin)
				insn.longest = span;
			Object.assign(insn, { begin: insn.lane < 0 ? begin : insn.begin, end: span.end, lane });
		}
		return spans;
	});

	return { stretch, lanes, insns, states };
}

/** @param {Stretch} stretch */
function modelOf(stretch) {
	const model = models.get(stretch) || buildModel(stretch);

	models.set(stretch, model);
	return model;
}

/**
 * The index of the first span that ends after a time.
 * @param {Span[]} spans
 * @param {number} time
 */
function spanFrom(spans, time) {
	let low = 0, high = spans.length;

	while (low < high) {
		const middle = (low + high) >> 1;

		if (spans[middle].end > time)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/**
 * @param {Model} model
 * @param {Spot} spot
 */
function spanAt({ lanes }, { lane, time, slack }) {
	const spans = lanes[lane] || [], index = spanFrom(spans, time);

	return [spans[index], spans[index - 1]].find(span => span && span.begin - slack <= time && time <= span.end + slack);
}

/**
 * The longest run of a site in the view, else the nearest.
 * @param {Model} model
 * @param {(site: Site) => boolean} isWanted
 * @param {Times} view
 * @param {boolean} mustBeInView
 * @returns {Insn | undefined}
 */
function findRun({ insns }, isWanted, [begin, end], mustBeInView = false) {
	/** @param {Insn} insn */
	const score = insn => Math.min(insn.end, end) - Math.max(insn.begin, begin);

	return insns.filter(insn => insn.lane >= 0 && isWanted(insn.site) && (!mustBeInView || score(insn) >= 0))
		.sort((a, b) => score(b) - score(a))[0];
}

/**
 * What an instruction leads to: from a barrier, to what held the late wave; from a wait, to its load.
 * @param {Model} model
 * @param {Insn} insn
 */
function causeOf({ insns }, { episode, load }) {
	const cause = insns[(episode ? episode.longest : load) - 1];

	return cause && cause.lane >= 0 ? cause : undefined;
}

/**
 * The instruction after or before one in its lane.
 * @param {Model} model
 * @param {Insn} insn
 * @param {1 | -1} direction
 */
function insnBeside({ insns }, { number, lane }, direction) {
	const other = insns[number - 1 + direction];

	return other && other.lane === lane ? other : undefined;
}

/**
 * What the wave in the lane below or above was doing meanwhile.
 * @param {Model} model
 * @param {Insn} insn
 * @param {1 | -1} direction
 */
function insnAcross({ stretch, lanes }, { lane, begin, end }, direction) {
	const other = stretch.lanes[lane + direction];
	const spans = other && !other.isPipe ? lanes[lane + direction] : [];
	const span = spans[Math.min(spanFrom(spans, (begin + end) / 2), spans.length - 1)];

	return span && span.insn;
}

/**
 * Above the lanes, a late wave's flag stands for its barrier.
 * @param {Model} model
 * @param {Spot} spot
 */
function insnAt(model, spot) {
	const episode = spot.lane < 0 && model.stretch.episodes.find(({ first, last, lane }) =>
		lane !== undefined && first - spot.slack <= spot.time && spot.time <= last + spot.slack);
	const span = spanAt(model, spot);

	return episode ? model.insns[episode.barrier - 1] : span && span.insn;
}
