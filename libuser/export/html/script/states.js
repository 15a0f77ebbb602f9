// SPDX-License-Identifier: MIT
// One look for each state, wherever it is drawn. The hue tells the resource, from Okabe and Ito's
// palette for colour blindness. Work is dark, waits are pale and stalls are hatched, so that the
// kind shows with no colour at all.

/** @typedef {{colour: string, ink: string, isHatched: boolean}} Look */

const DARK_INK = '#14181d';
const HATCH_COLOUR = 'rgba(255, 255, 255, 0.55)';
const HATCH_PIXELS = 5;

/** @type {(colour: string, ink?: string) => Look} */
const solid = (colour, ink = DARK_INK) => ({ colour, ink, isHatched: false });
/** @type {(look: Look) => Look} */
const hatched = look => ({ ...look, ink: DARK_INK, isHatched: true });

const MATRIX = solid('#0072b2', '#fff');
const VALU = solid('#009e73', '#fff');
const SCALAR = solid('#56b4e9');
const VMEM = solid('#d55e00', '#fff');
const LDS = solid('#a8508f', '#fff');
const MEMORY_WAIT = solid('#f3a46b');
const OTHER = solid('#b4bcc6');

/** @type {Record<string, Look>} */
const LOOKS = {
	matrix: MATRIX,
	stall_matrix: hatched(MATRIX),
	valu: VALU,
	stall_alu: hatched(VALU),
	executing: solid('#1f6f6b', '#fff'),
	scalar: SCALAR,
	wait_scalar: solid('#b5dff7'),
	stall_scalar: hatched(SCALAR),
	vmem: VMEM,
	wait_memory: MEMORY_WAIT,
	wait_load: MEMORY_WAIT,
	wait_store: MEMORY_WAIT,
	waitcnt: MEMORY_WAIT,
	stall_memory: hatched(VMEM),
	lds: LDS,
	wait_lds: solid('#dfa8cf'),
	stall_lds: hatched(LDS),
	barrier: solid('#f0d442'),
	branch: solid('#6b7683', '#fff'),
	launch: solid('#8d97a3'),
	ending: solid('#454c55', '#fff'),
	nop: solid('#8c7b5a', '#fff'),
	stall_pipe: hatched(solid('#6b7683')),
	arbitration: hatched(solid('#6b7683')),
	wait_unknown: solid('#d3c9b6'),
	empty: solid('transparent', 'inherit'),
};

const stateDescriptions = new Map(data.states);

/** @param {string} state */
const lookOf = state => LOOKS[state] || OTHER;

/**
 * @template {HTMLElement} Painted
 * @param {Painted} node
 * @param {string} state
 */
function paint(node, state) {
	const { colour, ink, isHatched } = lookOf(state);

	node.style.backgroundColor = colour;
	node.style.color = ink;
	node.classList.toggle('hatched', isHatched);
	node.classList.toggle('hollow', colour === 'transparent');
	return node;
}

/** @param {string} state */
const swatch = state => paint(element('i', 'swatch'), state);

/** @param {string} state */
const stateLabel = state => element('span', 'state', swatch(state), state);

/** @param {Iterable<string>} states */
const legend = states => element('p', 'legend', ...[...states].map(stateLabel));

/**
 * States side by side.
 * @param {[state: string, percent: number][]} parts Of the bar's width.
 */
const stateBar = parts => element('span', 'bar', ...parts.map(([state, percent]) => {
	const part = paint(element('i', ''), state);

	part.style.width = `${percent}%`;
	part.title = state;
	return part;
}));
