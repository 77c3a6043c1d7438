# The device link renames flang's locks for `critical`, since PTX allows no dot in a name.
global variable: { source: '^\.gomp_critical_user_(.*)\.var$', transform: '__flang_critical_\1' }
