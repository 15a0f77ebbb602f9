# SPDX-License-Identifier: MIT
# The rocpd database is SQLite's.
PACKAGES += sqlite3
ALL_LDLIBS += -lsqlite3
