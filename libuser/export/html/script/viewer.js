// SPDX-License-Identifier: MIT
// A stretch above its code. Choosing an instruction in either shows it in the other, and explains it.

const STRETCH_HINT = 'Click an instruction or a line of code; drag to move and scroll to zoom. Keys: arrows, Enter, + - [ ]';

/**
 * @param {Insn} insn
 * @param {Child} action
 * @returns {Child[]}
 */
function insnDetails({ explanation, site: [code, frame, at], longest }, action) {
	const text = words(explanation);

	return [
		element('p', 'explanation', longest && swatch(longest.state),
			...sentence(text[0].toUpperCase() + text.slice(1)).split(/(wave \S+ was late)/i)
				.map((part, i) => i % 2 ? element('strong', 'alarm', part) : part), ' ', action),
		element('div', 'code cut', element('b', '', at === undefined ? '[no address]' : `${hex(at)}  ${words(code)}  `),
			...sourceContent(frame)),
	];
}

class StretchViewer {
	/**
	 * @param {Kernel} kernel
	 * @param {Stretch} stretch
	 * @param {Place} place
	 */
	constructor(kernel, stretch, place) {
		const { side, listing } = kernel;
		const hint = stretch.isCut ? 'Only the beginning of this stretch fits in the page.' : STRETCH_HINT;

		this.kernel = kernel;
		this.place = place;
		this.model = modelOf(stretch);
		/** @type {Choice} */
		this.choice = {};
		this.details = element('div', 'details');
		this.details.setAttribute('aria-live', 'polite');
		this.status = element('p', 'note', hint);
		this.code = listing && listing.rows.length > 0 && listingPane(kernel, listing, ({ at }) => this.find(at));
		/** @type {ReturnType<lanesPane>} */
		this.pane = lanesPane(this.scene(), viewInPlace(side, place) || padded(stretch.opening), view => {
			this.status.textContent = hint;
			noteView(side, this.pane.node, view);
		});
		whenShown(() => this.open());
	}

	open() {
		const { prefix } = this.kernel.side;
		const [number, at] = [this.place[`${prefix}insn`], this.place[`${prefix}at`]];
		const insn = this.model.insns[Number(number || this.model.stretch.chosen) - 1];

		if (number && !insn)
			this.details.append(brokenLink('this stretch has no such instruction'));
		else if (at && !number)
			this.find(Number(at));
		else
			this.choose(insn);
		if (!prefix)
			this.pane.node.focus({ preventScroll: true });
	}

	/** @param {Insn | undefined} insn Becomes the choice, and comes into sight. */
	choose(insn) {
		if (!insn || insn.lane < 0)
			return;

		const [begin, end] = this.pane.view(), cause = causeOf(this.model, insn);
		const label = insn.episode ? 'Show what held it' : 'Show the load';

		this.choice = { insn };
		this.details.replaceChildren(...present(insnDetails(insn, cause && button(label, 'Enter', () => {
			this.choose(cause);
			this.pane.node.focus({ preventScroll: true });
		}))));
		amendPlace({ [`${this.kernel.side.prefix}insn`]: String(insn.number) });
		if (this.code)
			this.code.show(insn.site[3] === this.kernel.summary.id ? insn.site[2] : undefined);
		if (insn.end <= begin || insn.begin >= end)
			this.pane.show([insn.begin - (end - begin) / 2, insn.begin + (end - begin) / 2]);
		this.pane.redraw();
	}

	/** @param {number} at Chooses one run of that instruction, and marks the others. */
	find(at) {
		const insn = findRun(this.model, site => site[2] === at, this.pane.view());
		const elsewhere = timelineLink(this.kernel.side, this.kernel.summary.id, at);

		this.details.replaceChildren(element('p', 'explanation actions',
			`The instruction at ${hex(at)} did not run in this stretch. `,
			elsewhere ? 'It did in another:' : '"sqtrace report --tui" searches the whole trace.', elsewhere));
		this.choose(insn);
		this.choice = { insn, site: insn && insn.site };
		this.pane.redraw();
	}

	/** @param {1 | -1} direction */
	stepTrip(direction) {
		const { trips } = this.model.stretch, [begin, end] = this.pane.view(), { insn } = this.choice;
		const next = trips.filter(time => time <= (begin + end) / 2).length - 1 + direction;

		if (next < 0 || next + 1 >= trips.length) {
			this.status.textContent = 'This page holds no more trips; "sqtrace report --tui" goes on.';
			return;
		}
		this.pane.show(padded([trips[next], trips[next + 1]]));
		this.choose(insn && findRun(this.model, site => site === insn.site, [trips[next], trips[next + 1]], true));
	}

	/** @param {(insn: Insn) => Insn | undefined} step From the choice. With none, it goes back to the first. */
	move(step) {
		this.choose(this.choice.insn ? step(this.choice.insn) : this.model.insns[this.model.stretch.chosen - 1]);
	}

	/** @param {number} factor Past the stretch's ends comes the whole run. */
	zoom(factor) {
		const { insn } = this.choice, { side } = this.kernel, [begin, end] = this.model.stretch.ns;
		const around = { [`${side.prefix}view`]: `${Math.max(2 * begin - end, 0)}-${2 * end - begin}` };

		if (factor > 1 && this.pane.isWhole())
			goTo(placeUrl({ ...stretchPlace(side, undefined, this.place), ...around }));
		else
			this.pane.zoom(factor, insn && clamp((insn.begin + insn.end) / 2, ...this.pane.view()));
	}

	/** @param {Spot} spot */
	describe(spot) {
		const span = spanAt(this.model, spot), insn = insnAt(this.model, spot);

		return present([
			span && element('b', '', stateLabel(span.state), ` for ${plural(span.end - span.begin, 'cycle')}`),
			insn && element('span', 'code', words(insn.site[0])),
			insn && words(insn.explanation),
		]);
	}

	/** @returns {Scene} */
	scene() {
		const { model } = this;

		return {
			label: 'Waves against time; the arrow keys choose an instruction',
			unit: 'cycles',
			flags: '',
			lanes: model.stretch.lanes.map(({ name, isPipe }) => isPipe ? `${name} pipe` : name),
			extent: model.stretch.cycles,
			tickText: count,
			draw: surface => drawStretch(surface, model, this.choice),
			ink: lane => {
				const { insn } = this.choice;

				return insn && insn.episode && insn.episode.lane === lane ? 'alarm' :
					insn && insn.lane === lane ? 'text' : 'faint';
			},
			describe: spot => this.describe(spot),
			choose: spot => this.choose(insnAt(model, spot)),
			keys: {
				...zoomKeys(factor => this.zoom(factor)),
				'ArrowLeft': () => this.move(insn => insnBeside(model, insn, -1)),
				'ArrowRight': () => this.move(insn => insnBeside(model, insn, 1)),
				'ArrowUp': () => this.move(insn => insnAcross(model, insn, -1)),
				'ArrowDown': () => this.move(insn => insnAcross(model, insn, 1)),
				'Enter': () => this.move(insn => causeOf(model, insn)),
				'[': () => this.stepTrip(-1),
				']': () => this.stepTrip(1),
			},
		};
	}

	card() {
		const { stretch, states } = this.model;
		const key = legend(new Set(data.states.map(([state]) => state).filter(state => states.has(state))));
		const hasTrips = stretch.trips.length > 1;

		key.append(...present([hasTrips && element('span', '', '┆ a trip begins')]));
		return element('section', 'card full',
			timelineBar(this.kernel.side, this.kernel, this.place, stretch,
				hasTrips && button('‹ Trip', 'The trip before ( [ )', () => this.stepTrip(-1)),
				hasTrips && button('Trip ›', 'The next trip ( ] )', () => this.stepTrip(1)),
				...zoomButtons(factor => this.zoom(factor))),
			this.pane.node, key, this.details, this.code && this.code.node, this.status);
	}
}
