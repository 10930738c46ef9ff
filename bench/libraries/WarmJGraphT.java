import java.util.Random;
import org.jgrapht.Graphs;
import org.jgrapht.alg.connectivity.KosarajuStrongConnectivityInspector;
import org.jgrapht.alg.scoring.PageRank;
import org.jgrapht.alg.shortestpath.DijkstraShortestPath;
import org.jgrapht.alg.spanning.KruskalMinimumSpanningTree;
import org.jgrapht.graph.DefaultWeightedEdge;
import org.jgrapht.graph.DirectedWeightedPseudograph;

/** JGraphT builds a graph, and finds its paths, components, spanning tree and ranks. */
final class WarmJGraphT {
    public static void main(String[] arguments) throws Exception {
        Warm.measure(() -> {
            var random = new Random(1);
            var graph = new DirectedWeightedPseudograph<Integer, DefaultWeightedEdge>(DefaultWeightedEdge.class);
            for (int edge = 0; edge < 4000; edge++) Graphs.addEdgeWithVertices(graph, edge % 1000, random.nextInt(1000), random.nextInt(1, 100));
            double sum = new DijkstraShortestPath<>(graph).getPaths(0).getWeight(500) + 1e6 * new PageRank<>(graph).getVertexScore(1);
            sum += new KruskalMinimumSpanningTree<>(graph).getSpanningTree().getWeight();
            return Math.round(sum) + new KosarajuStrongConnectivityInspector<>(graph).stronglyConnectedSets().size();
        });
    }
}
