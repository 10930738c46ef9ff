// stress: few-registers deoptimize

import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RecursiveTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;

/** java.util.concurrent, which rests on atomic operations and parking. */
public class Concurrency {
    static int guarded;

    static class Fibonacci extends RecursiveTask<Integer> {
        final int n;

        Fibonacci(int n) {
            this.n = n;
        }

        @Override
        protected Integer compute() {
            if (n < 2) return n;
            var forked = new Fibonacci(n - 1).fork();
            return new Fibonacci(n - 2).compute() + forked.join();
        }
    }

    public static void main(String[] args) throws Exception {
        var map = new ConcurrentHashMap<Integer, Integer>();
        var queue = new ConcurrentLinkedQueue<Integer>();
        var atomic = new AtomicLong();
        var adder = new LongAdder();
        var lock = new ReentrantLock();
        var barrier = new CyclicBarrier(4, () -> System.out.println("all started"));
        try (var pool = Executors.newFixedThreadPool(4)) {
            List<Future<Integer>> results = new ArrayList<>();
            for (int worker = 0; worker < 4; worker++) {
                int id = worker;
                results.add(pool.submit(() -> {
                    barrier.await();
                    for (int i = 0; i < 3000; i++) {
                        map.merge(i % 500, id, Integer::sum);
                        queue.add(i);
                        atomic.accumulateAndGet(i, Long::sum);
                        adder.increment();
                        lock.lock();
                        guarded++;
                        lock.unlock();
                    }
                    return 12 / id;
                }));
            }
            for (var result : results) {
                try {
                    System.out.println(result.get());
                } catch (ExecutionException e) {
                    System.out.println(e.getCause());
                }
            }
        }
        System.out.println(new TreeMap<>(map).headMap(3) + " " + map.size() + " " + queue.size() + " " + atomic + " " + adder + " " + guarded);

        var channel = new ArrayBlockingQueue<Integer>(2);
        var consumer = CompletableFuture.supplyAsync(() -> {
            int sum = 0;
            try {
                for (int item; (item = channel.take()) >= 0; ) sum += item;
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            return sum;
        });
        for (int i = 200; i >= -1; i--) channel.put(i);
        System.out.println(consumer.thenCombine(CompletableFuture.completedFuture(1), Integer::sum).get() + " " + channel.poll(2, TimeUnit.MILLISECONDS));
        System.out.println(new Fibonacci(16).invoke() + " " + IntStream.range(0, 20_000).parallel().mapToLong(i -> (long) i * i).sum());
        try (var timer = Executors.newSingleThreadScheduledExecutor()) {
            System.out.println(timer.schedule(() -> "scheduled", 5, TimeUnit.MILLISECONDS).get());
        }
        LockSupport.unpark(Thread.currentThread());
        LockSupport.park();
        ScopedValue<String> scoped = ScopedValue.newInstance();
        ScopedValue.where(scoped, "bound").run(() -> System.out.println(scoped.get()));
        System.out.println(scoped.isBound());
    }
}
