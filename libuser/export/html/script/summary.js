// SPDX-License-Identifier: MIT
// The first tab: the capture, its kernels, and what the views conclude about the chosen one.

const KERNELS_SHOWN = 8;
const ROWS_SHOWN = 7;

/**
 * A kernel's time by state.
 * @param {Kernel} kernel
 * @returns {[state: string, percent: number][]}
 */
function causesOf({ summary: { views: { causes } } }) {
	return causes.rows.map(row => [stateOfRow(causes, row), shareOfRow(causes, row)]);
}

/**
 * A wide bar whose parts are named.
 * @param {[state: string, percent: number][]} causes
 * @param {number} scale Its width, as a fraction of the room.
 */
function causesBar(causes, scale = 1) {
	const bar = stateBar(causes.map(([state, percent]) => [state, scale * percent]));

	bar.classList.add('large');
	causes.forEach(([state], i) => bar.children[i].append(element('span', '', state)));
	return bar;
}

function messagesCard() {
	const more = data.messagesLeftOut;

	return (data.messages.length > 0 || more > 0) && element('section', 'card caveats',
		...[...new Set(data.messages.map(words))].map(text => element('p', '', sentence(text.replace(/^: /, '')))),
		more > 0 && note(`${plural(more, 'message')} left out, so as to name no folder; the terminal showed all`));
}

/** @param {Side} side */
function captureCard(side) {
	const { facts, isWhole } = side.capture;

	return card('', factList(factsOf(facts).map(([label, text]) =>
		[label, label === 'Health' && !isWhole ? element('strong', 'alarm', text) : text])));
}

/** @param {View} view */
const titleOf = view => words(view.title) + words(view.subject);

/** @param {Side} side */
function kernelsCard(side) {
	const { kernels, summaries } = side.capture;
	/** @param {Row} row */
	const kernelOf = row => side.kernels.get(Number(row.kernel));
	const states = new Set(kernels.rows.slice(0, KERNELS_SHOWN).flatMap(row => {
		const kernel = kernelOf(row);

		return kernel ? causesOf(kernel).map(([state]) => state) : [];
	}));

	return card(titleOf(kernels),
		...showView(side, kernels, {
			rows: KERNELS_SHOWN,
			bar: row => {
				const kernel = kernelOf(row);

				return stateBar(kernel ? causesOf(kernel) : []);
			},
		}),
		kernels.rows.length > 1 && legend(states),
		summaries.length < kernels.rows.length &&
			note('A kernel with no link was not traced, or did not fit in this page'));
}

/**
 * The bound, the main loop and the opportunities, each of which leads to its code.
 * @param {Kernel} kernel
 */
function findingsCard(kernel) {
	const { findings, advice, loops } = kernel.summary.views;
	const opportunities = [...advice.rows];

	return findings.columns.length > 0 && card('What would gain most', factList(factsOf(findings).map(([label, text]) => {
		const row = label === 'Try' ? opportunities.shift() : label === 'Main loop' && loops.rows[0];
		const { code } = row ? placesOfRow(kernel.side, row) : { code: undefined };

		return [label, element('span', '', text, ' ', row && element('span', 'actions',
			code && link(code, 'code'), timelineLink(kernel.side, row.code, row.at)))];
	})));
}

/**
 * @param {Kernel} kernel
 * @returns {Child[]}
 */
function kernelSummary(kernel) {
	const { side, summary: { label, name, views } } = kernel;
	/** @param {View} view */
	const show = view => showView(side, view, { rows: ROWS_SHOWN });
	/**
	 * @param {string} title
	 * @param {View} view
	 */
	const tableCard = (title, view) => view.rows.length > 0 && card(title, ...show(view));

	return [
		element('div', 'tiles halves',
			views.causes.rows.length > 0 &&
				card('Where the time goes', causesBar(causesOf(kernel)), ...show(views.causes)),
			findingsCard(kernel)),
		tableCard('Loops', views.loops),
		tableCard('Barriers, and the wave that was late', views.barriers),
		tableCard('Waits for loads', views.waits),
		card(titleOf(views.instructions), ...show(views.instructions)),
		(views.facts.columns.length > 0 || name !== words(label)) && card('How it ran', factList(factsOf(views.facts)),
			name !== words(label) && folded('Full name', element('p', 'code', name))),
	];
}

/**
 * The heading of the chosen kernel's part, where a link to that kernel arrives.
 * @param {string} key
 * @param {Place} place
 */
function kernelHeading(key, place) {
	const heading = element('h2', '', key);

	heading.tabIndex = -1;
	if ('kernel' in place && kernelKeys.length > 1) {
		whenShown(() => {
			heading.scrollIntoView();
			heading.focus({ preventScroll: true });
		});
	}
	return heading;
}

/**
 * @param {Side} side
 * @param {Kernel | undefined} kernel
 * @param {Place} place
 * @returns {Child[]}
 */
function summaryTab(side, kernel, place) {
	const { processes } = side.capture;

	return [
		messagesCard(),
		element('div', 'tiles halves', captureCard(side), wavesCard(side)),
		processes.rows.length > 0 && card(titleOf(processes), ...showView(side, processes, { rows: ROWS_SHOWN })),
		kernelsCard(side),
		...kernel ? [kernelHeading(kernel.key, place), ...kernelSummary(kernel)] : [],
	];
}
