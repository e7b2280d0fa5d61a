#!/usr/bin/env bash
# Runs each case of endings.cpp. Usage: endings_test.sh PROGRAM LAUNCHER...
program=$1
launcher=(timeout 100 "${@:2}")
source "$(dirname "$0")/../support/command.sh"

expect 7 "the cause" "${launcher[@]}" 3 "$program" one
expect 7 "the cause" "${launcher[@]}" 2 "$program" one-in-its-own-communicator
expect 0 "On rank 2: the cause" "${launcher[@]}" 3 "$program" all
expect 0 "the cause" "${launcher[@]}" 1 "$program" one
expect 0 "MPI_THREAD_SERIALIZED" "${launcher[@]}" 2 "$program" funneled
finish
