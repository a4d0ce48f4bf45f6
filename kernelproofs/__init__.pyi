# The public names. Type checkers read this file, and so does __init__.py.
from kernelproofs.capacity.bounds import cover_count as cover_count
from kernelproofs.capacity.bounds import sauer_bound as sauer_bound
from kernelproofs.capacity.counting import count_labelings as count_labelings
from kernelproofs.capacity.dimension import vc_dimension as vc_dimension
from kernelproofs.capacity.dimension import vc_evidence as vc_evidence
from kernelproofs.capacity.errors import TooMuchWorkError as TooMuchWorkError
from kernelproofs.capacity.errors import UndecidedError as UndecidedError
from kernelproofs.capacity.growth import growth_function as growth_function
from kernelproofs.capacity.listing import labelings as labelings
from kernelproofs.capacity.strict import shatters_every_set as shatters_every_set
from kernelproofs.capacity.verdicts import realises as realises
from kernelproofs.capacity.verdicts import shatters as shatters
from kernelproofs.certificate.audit import Certificate as Certificate
from kernelproofs.certificate.audit import certify as certify
from kernelproofs.derivations.report import verify as verify
from kernelproofs.errors import FormulaError as FormulaError
from kernelproofs.errors import InputError as InputError
from kernelproofs.estimators.centroid import KernelNearestCentroid as KernelNearestCentroid
from kernelproofs.estimators.neighbors import KernelNeighborsClassifier as KernelNeighborsClassifier
from kernelproofs.estimators.oneclass import OneClassSVM as OneClassSVM
from kernelproofs.estimators.svc import SVC as SVC
from kernelproofs.estimators.svc import NuSVC as NuSVC
from kernelproofs.estimators.svr import SVR as SVR
from kernelproofs.estimators.svr import NuSVR as NuSVR
from kernelproofs.identities.prove import prove as prove
from kernelproofs.migration import replay as replay
from kernelproofs.psd.check import check_psd as check_psd
from kernelproofs.psd.features import FeatureMap as FeatureMap
from kernelproofs.psd.features import feature_map as feature_map
from kernelproofs.reports import write_report as write_report
from kernelproofs.storage import load as load
from kernelproofs.storage import save as save
from kernelproofs.verdicts import Verdict as Verdict

__version__: str
