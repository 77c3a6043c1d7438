# The device link renames flang's locks for `critical`, since PTX allows no dot in a name.
global variable: { source: '^\.gomp_critical_user_(.*)\.var$', transform: '__flang_critical_\1' }
# OpenMPOpt would judge these by their names, and miss that they run tasks.
function: { source: '^__kmpc_(omp_task_with_deps|omp_task_complete_if0|taskloop|taskloop_5)$', transform: '__gridrt_\1' }
