// SPDX-License-Identifier: MIT
#include "export/json.h"

#include <math.h>

#include "base/number.h"
#include "base/text.h"

#define TEXT_BYTES_MAX 6000
#define SHORT_DIGITS 5 /* enough for a plot or a mean, but not for a total */

/* The byte goes into the buffer, where json_close() can still reach it. */
static void end_value(struct output *output)
{
	output_char(output, ',');
}

void json_close(struct output *output, char bracket)
{
	if (output->at > output->buffer && output->at[-1] == ',')
		output->at--;
	output_char(output, bracket);
	end_value(output);
}

void json_text(struct output *output, const char *text)
{
	char cut[TEXT_BYTES_MAX];

	text = text ?: "";
	*(char *)mempcpy(cut, text, strnlen(text, sizeof(cut) - 1)) = '\0';
	output_text(output, cut, TEXT_JSON);
	end_value(output);
}

void json_u64(struct output *output, u64 value)
{
	output_u64(output, value);
	end_value(output);
}

void json_digits(struct output *output, double value, int digits)
{
	if (isfinite(value))
		output_printf(output, "%.*g", digits, value);
	else
		output_string(output, "null");
	end_value(output);
}

void json_real(struct output *output, double value)
{
	json_digits(output, value, SHORT_DIGITS);
}
