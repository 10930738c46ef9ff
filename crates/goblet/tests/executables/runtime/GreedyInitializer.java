/** An initializer fills the heap, so that there is no room to describe its failure. */
public class Main {
    static Object[] chain;

    static class Greedy {
        static int ready;
        static { while (ready == 0) chain = new Object[] {chain}; }
    }

    public static void main(String[] args) {
        try { Greedy.ready++; } catch (OutOfMemoryError e) { chain = null; }
        try { Greedy.ready++; } catch (NoClassDefFoundError e) { System.out.println(e.getCause()); }
    }
}
