// SPDX-License-Identifier: MIT
// The tab of a kernel's code: its listing, a search, and what is known of the chosen instruction.

/**
 * Says which files' text the page lacks.
 * @param {Listing} listing
 */
function missingSourceNote(listing) {
	const numbers = [...new Set(listing.rows.map(step => step[4]))].filter(Boolean);
	const frames = numbers.flatMap(number => framesFrom(number).slice(0, 1)).filter(frame => frame[1]);
	const files = [...new Set(frames.filter(frame => frame[3] === undefined).map(([file]) => frameName([file, 0, 0])))];

	if (numbers.some(number => number > data.frames.length))
		return note('Some source lines did not fit in this page; "sqtrace annotate" shows them');
	return files.length > 0 &&
		note(`No source text of ${files.join(', ')}: not found, changed or perhaps private. --source DIR adds it`);
}

/**
 * Why a kernel has no listing.
 * @param {Kernel} kernel
 */
function whyNoCode({ listing, summary }) {
	const { rows, whyEmpty } = summary.views.instructions;

	if (rows.length && !listing)
		return note('Its code did not fit in this page; "sqtrace annotate" shows it');
	return note(`No code: ${words(whyEmpty)}`);
}

/**
 * @param {Kernel} kernel
 * @param {Line} line
 * @returns {Child[]}
 */
function instructionDetails(kernel, line) {
	const parts = partsOf(line.step, line.time).sort((a, b) => b[1] - a[1]);

	return [
		element('div', 'code', element('b', '', `${hex(line.at)}  ${words(line.step[3])}`), ...remarksOn(kernel, line),
			element('span', 'actions', timelineLink(kernel.side, kernel.summary.id, line.at))),
		element('div', 'code', ...sourceContent(line.step[4])),
		element('p', 'legend', parts.length ? 'Its own time:' : 'It has no cost.',
			...parts.map(([state, percent]) => element('span', '', stateLabel(state), ` ${count(percent)}%`))),
	];
}

/** @param {{find: (text: string) => boolean, focus: () => void, node: HTMLElement}} pane */
function searchBox(pane) {
	const box = Object.assign(element('input', ''), { type: 'search', placeholder: 'Find code or source ( / )' });

	box.setAttribute('aria-label', 'Find code or source');
	box.oninput = () => box.setCustomValidity('');
	box.onkeydown = event => {
		if (event.key === 'Escape')
			pane.focus();
		if (event.key === 'Enter' && !pane.find(box.value)) {
			box.setCustomValidity('No line holds that');
			box.reportValidity();
		}
	};
	pane.node.addEventListener('keydown', event => {
		if (event.key === '/') {
			event.preventDefault();
			box.select();
			box.focus();
		}
	});
	return box;
}

/**
 * @param {Kernel} kernel
 * @param {Place} place
 * @returns {Child[]}
 */
function codeTab(kernel, place) {
	const { listing, side } = kernel;

	if (!listing || !listing.rows.length)
		return [whyNoCode(kernel)];

	const parameter = `${side.prefix}at`;
	const details = element('div', 'details');
	const pane = listingPane(kernel, listing, line => {
		details.replaceChildren(...present(instructionDetails(kernel, line)));
		amendPlace({ [parameter]: hex(line.at) });
	});
	const [costliest] = kernel.summary.views.instructions.rows;
	const at = parameter in place ? Number(place[parameter]) : costliest && costliest.at;

	details.setAttribute('aria-live', 'polite');
	whenShown(() => {
		const line = pane.show(at);

		if (line)
			details.append(...present(instructionDetails(kernel, line)));
		else if (parameter in place)
			details.before(brokenLink(`this page has no instruction of ${kernel.key} at ${place[parameter]}`));
		if (!side.prefix || !('at' in place) && parameter in place)
			pane.focus();
	});
	return [element('section', 'card full',
		element('h3', 'spread', element('span', 'cut', `Code of ${words(kernel.summary.label)}`), searchBox(pane)),
		listing.leftOut > 0 &&
			note(`${plural(listing.leftOut, 'instruction')} did not fit in this page; "sqtrace annotate" has all`),
		...listing.notes.map(text => note(words(text))), missingSourceNote(listing), pane.node, details)];
}
