# The device link renames flang's locks for `critical`, since PTX allows no dot in a name.
global variable: { source: '^\.gomp_critical_user_(.*)\.var$', transform: '__flang_critical_\1' }
# OpenMPOpt would judge this by its name, and miss that the kernel has tasks.
function: { source: '^__kmpc_omp_task_alloc$', transform: '__renamed_task_alloc' }
