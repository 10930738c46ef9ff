// Kotlin coroutines: thread pools, channels, flows, timeouts and failures that cancel siblings.

import kotlinx.coroutines.*
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.flow.*
import kotlinx.coroutines.sync.Mutex
import kotlinx.coroutines.sync.withLock

fun main() = runBlocking {
    val numbers = Channel<Long>(16)
    val workers = List(8) { async(Dispatchers.Default) { numbers.receiveAsFlow().fold(0L) { sum, n -> sum + n * n } } }
    for (n in 1L..50_000L) numbers.send(n)
    numbers.close()
    println("squares: ${workers.awaitAll().sum()}")

    val mutex = Mutex()
    var woken = 0
    coroutineScope {
        repeat(10_000) {
            launch(Dispatchers.IO) {
                delay(10)
                mutex.withLock { woken++ }
            }
        }
    }
    println("woken: $woken")

    println((1..100).asFlow().filter { it % 7 == 0 }.flowOn(Dispatchers.Default).map { "#$it" }.take(5).toList())
    println("timed out: ${withTimeoutOrNull(50) { awaitCancellation() }}")

    val outcome = runCatching {
        coroutineScope {
            launch(start = CoroutineStart.UNDISPATCHED) {
                try {
                    awaitCancellation()
                } finally {
                    println("sibling cancelled")
                }
            }
            launch(Dispatchers.Default) { error("broken stage") }
        }
    }
    println(outcome)
}
