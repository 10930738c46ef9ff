import java.util.ArrayList;
import java.util.Random;
import org.locationtech.jts.geom.Coordinate;
import org.locationtech.jts.geom.Geometry;
import org.locationtech.jts.geom.GeometryFactory;
import org.locationtech.jts.geom.prep.PreparedGeometryFactory;
import org.locationtech.jts.operation.overlayng.OverlayNGRobust;
import org.locationtech.jts.triangulate.DelaunayTriangulationBuilder;

/** JTS unites polygons, tests points against the union, and triangulates them. */
final class WarmJts {
    public static void main(String[] arguments) throws Exception {
        var random = new Random(1);
        var factory = new GeometryFactory();
        var points = new ArrayList<Coordinate>();
        while (points.size() < 500) points.add(new Coordinate(random.nextDouble(100), random.nextDouble(100)));
        Warm.measure(() -> {
            Geometry union = OverlayNGRobust.union(points.stream().limit(60).map(point -> factory.createPoint(point).buffer(7)).toList());
            var prepared = PreparedGeometryFactory.prepare(union);
            long inside = points.stream().filter(point -> prepared.contains(factory.createPoint(point))).count();
            var triangulation = new DelaunayTriangulationBuilder();
            triangulation.setSites(points);
            return inside + Math.round(union.getArea()) + triangulation.getTriangles(factory).getNumGeometries();
        });
    }
}
